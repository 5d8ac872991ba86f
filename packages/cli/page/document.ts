import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { ReportData } from "#web/source";

const built = (name: string) => readFile(new URL(name, import.meta.url), "utf8");

const allowed = (text: string) => `'sha256-${hash("sha256", text, "base64")}'`;

/** The whole app as one HTML document: a report if there is a snapshot, and otherwise the live page. */
export async function pageDocument(snapshot?: ReportData): Promise<string> {
  const [script, style] = await Promise.all([built("page.js"), built("page.css")]);
  const policy = [
    "default-src 'none'",
    `script-src ${allowed(script)}`,
    `style-src ${allowed(style)}`,
    `connect-src ${snapshot ? "'none'" : "'self'"}`,
    "img-src data:",
    "base-uri 'none'",
  ];
  // With no `<` left in it, no name or log can end the element that holds it.
  const data = snapshot ? JSON.stringify(snapshot).replaceAll("<", "\\u003c") : "";
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Muster</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<script id="snapshot" type="application/json">${data}</script>
<script type="module">${script}</script>
</head>
<body><noscript>This page needs JavaScript. If this is a preview, save the file and open it in a browser.</noscript></body>
</html>
`;
}
