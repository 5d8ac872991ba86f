/** Gives dist/page.js and dist/page.css, which `muster ui` and `muster report` put inside one HTML document. */
export const page = {
  entryPoints: { page: "packages/web/main.tsx" },
  target: ["chrome111", "firefox126", "safari16.4"],
  minify: true,
};
