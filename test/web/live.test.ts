import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Scratch } from "#test/support/muster";
import { open, serve, textOf } from "./browser.ts";

const folder = new Scratch();
afterAll(() => folder.dispose());

/** The run's `solve` job goes on until `finish` is called. */
async function startHeld(name: string) {
  folder.write({
    [`${name}.yaml`]: `
jobs:
  solve:
    run: |
      echo "<b>attempt</b> in $PWD"; echo careful >&2
      until [ -e ${folder.path(name)} ]; do sleep 0.1; done
      printf '50%%\\r100%%\\n' >&2
      printf hello > lift.csv
    outputs: [lift.csv]
    publish: [{ path: lift.csv, to: ${folder.path("published")} }]
`,
  });
  const { id } = await folder.json(["run", `${name}.yaml`, "--detach"]);
  return { id, finish: () => folder.write({ [name]: "" }) };
}

test("a new run appears in the list, and its page follows it to its end", async () => {
  const { page, region, press } = await open((await serve(folder)).url);
  await textOf(page.getByRole("main")).toContain("No runs yet");
  const { finish } = await startHeld("followed");
  await page.getByRole("link", { name: "followed" }).click();
  await textOf(region("Job solve")).toMatch(/^solve\s+running/);
  await textOf(region("Job solve").locator("pre")).toContain("<b>attempt</b> in");
  await press("stderr");
  await textOf(region("Job solve").locator("pre")).toBe("careful\n");
  finish();
  await textOf(region("Job solve").locator("pre")).toBe("careful\n100%\n");
  await textOf(page.locator(".title")).toMatch(/^followed\s+succeeded/);
  await textOf(region("Job solve")).toContain("Exit code\n0");
  await textOf(region("Job solve")).toContain("Outputs\nlift.csv");
  await textOf(region("Files")).toContain(folder.path("published/lift.csv"));
  await textOf(region("Files")).toContain(createHash("sha256").update("hello").digest("hex"));
  expect(await page.title()).toBe("followed: succeeded · Muster");
});

test("a run is cancelled only after a confirmation, and resumed after a preview", async () => {
  const { id, finish } = await startHeld("stopped");
  const { page, region, press } = await open((await serve(folder, [id])).url);
  await textOf(region("Job solve")).toMatch(/^solve\s+running/);
  await press("Cancel…");
  await page.keyboard.press("Enter");
  expect(await folder.json(["status", id])).toMatchObject({ state: "running", stopping: false });
  await press("Cancel…");
  await press("Cancel run");
  await textOf(page.locator(".title")).toMatch(/^stopped\s+cancelled/);

  finish();
  await press("Resume…");
  await textOf(page.getByRole("dialog")).toMatch(/solve\s+1 task\s+cancelled\s+Kept: 0 tasks/);
  expect((await folder.json(["status", id])).state).toBe("cancelled");
  await press("Resume run");
  await textOf(page.locator(".title")).toMatch(/^stopped\s+succeeded.*resumed/s);
});

test("behind --api, the page's requests are signed and carry nothing of this shell", async () => {
  const { id, finish } = await startHeld("deployed");
  const { socketPath } = await folder.json(["stack", "status"]);
  expect(socketPath).toContain(folder.root);
  const seen = [];
  const gateway = createServer((incoming, response) => {
    const { method, url: path, headers } = incoming;
    seen.push({ path, signed: headers.authorization?.startsWith("AWS4-HMAC-SHA256 Credential=AKIDTEST") });
    const onward = request({ socketPath, method, path, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void gateway.close());
  await once(gateway, "listening");

  const env = { AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: "secret", AWS_REGION: "eu-west-1" };
  const { url } = await serve(folder, [id, "--api", `http://127.0.0.1:${gateway.address().port}`], { env });
  const { region } = await open(url);
  await textOf(region("Job solve").locator("pre")).toContain("attempt");
  finish();
  await textOf(region("Files")).toContain("lift.csv");
  expect(seen.filter(({ path, signed }) => !signed || path.includes("environment"))).toEqual([]);
});

test("when muster ui ends, the page says so and keeps what it showed", async () => {
  const { id, finish } = await startHeld("left");
  finish();
  const { url, child } = await serve(folder, [id]);
  const { page, region } = await open(url);
  await region("Graph").waitFor();
  child.kill();
  await textOf(page.getByRole("alert")).toContain("Cannot reach muster ui");
  await textOf(region("Graph")).toContain("solve");
});
