import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { type RunOptions, type Scratch, until } from "#test/support/muster";

let browser: Browser;

beforeAll(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium || ! echo 'No chromium on PATH' >&2"]);
  browser = await chromium.launch({
    executablePath: String(executablePath).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
});
afterAll(() => browser?.close());

/** Opens a tab. The test fails if the page throws, breaks its content policy or asks another origin for anything. */
export async function open(url: string, options?: BrowserContextOptions) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  const own = url.startsWith("file:") ? url : `${new URL(url).origin}/`;
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(own) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  page.setDefaultTimeout(60_000);
  await page.goto(url);

  const region = (name: string) => page.getByRole("region", { name, exact: true });
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  return { page, region, press };
}

/** For text that the page is about to show. */
export const textOf = (locator) => expect.poll(() => locator.innerText(), { timeout: 60_000 });

export async function reportOf(folder: Scratch, id: string): Promise<string> {
  return pathToFileURL((await folder.json(["report", id])).file).href;
}

export async function serve(folder: Scratch, args: string[] = [], options?: RunOptions) {
  const { child, stdout } = folder.start(["ui", ...args], options);
  onTestFinished(() => void child.kill());
  await until(() => stdout().endsWith("\n"));
  return { child, url: stdout().trim() };
}
