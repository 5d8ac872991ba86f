import type { WireReply } from "./wire.ts";

/** A reply in AWS's XML. A list repeats its element, and what is undefined is left out. */
export const xmlReply = (root: string, content: object, status = 200): WireReply => ({
  status,
  headers: { "content-type": "application/xml" },
  body: element(root, content),
});

function element(name: string, value: unknown): string {
  if (value === undefined) return "";
  if (Array.isArray(value)) return value.map((item) => element(name, item)).join("");
  const content =
    typeof value === "object" && value !== null
      ? Object.entries(value).map(([child, inner]) => element(child, inner))
      : [String(value).replace(/[&<>\r\n]/g, (character) => `&#${character.charCodeAt(0)};`)];
  return `<${name}>${content.join("")}</${name}>`;
}
