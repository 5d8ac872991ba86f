import { afterAll, beforeAll, expect, test } from "vitest";
import { Scratch } from "#test/support/muster";
import { open, reportOf, textOf } from "./browser.ts";

const markup = "</script><!--<script><img src=x onerror=alert(1)>";

const folder = new Scratch({
  "wing.yaml": `
name: wing
inputs: { note: plain }
clusters:
  here: {}
  burst: { provision: { count: 1 } }
jobs:
  mesh: { cluster: here, needs: [check], run: sleep 0.5 }
  check: { cluster: burst, run: printf hello > ok.txt, outputs: [ok.txt] }
  solve:
    cluster: here
    needs: [mesh]
    sweep: { mach: [0.30, 0.8], angle: [0, 2.50, 5] }
    run: |
      seq 20000
      [ "$mach $angle" != "0.8 2.50" ] || { printf '\\033[31mdiverged\\033[0m %s\\n' "$note" >&2; exit 3; }
  summary: { cluster: here, needs: [solve], run: "true" }
`,
});
let id: string;
let report: string;

beforeAll(async () => {
  ({ id } = await folder.json(["run", "wing.yaml", "-i", `note=${markup}`]));
  report = await reportOf(folder, id);
  await folder.run(["stack", "stop"]);
});
afterAll(() => folder.dispose());

test("a failure's cause and the end of its log come first, as text", async () => {
  const { page } = await open(report);
  const first = page.getByRole("region").first();
  await textOf(first).toMatch(/^solve\s.*code 3.*task 4 · 1 of 6 failed/s);
  await textOf(first.locator("pre")).toContain(`diverged ${markup}`);
  await textOf(page.locator(".title")).toContain(`note=${markup}`);
  expect(await page.locator("img").count()).toBe(0);
});

test("the ends of a failed task's logs are in the file, unless they are left out", async () => {
  const { region, press } = await open(report);
  await textOf(region("Job solve").locator("pre")).toContain("diverged");
  await press("stdout");
  await textOf(region("Job solve").locator("pre")).toMatch(/19999\n20000\n$/);
  await textOf(region("Job solve")).toContain(`For all of it: muster logs ${id} solve --task 4`);
  expect(folder.read((await folder.json(["report", id, "--no-logs", "--out", "bare.html"])).file)).not.toContain(
    "diverged",
  );
});

test("the graph shows each job's state, to the right of what it needs", async () => {
  const { region } = await open(report);
  const box = (name: string) => region("Graph").getByRole("link", { name }).boundingBox();
  const [mesh, solve, summary] = [await box("succeeded mesh"), await box("failed solve"), await box("skipped summary")];
  expect(solve.x).toBeGreaterThan(mesh.x + mesh.width);
  expect(summary.x).toBeGreaterThan(solve.x + solve.width);
});

test("the timeline puts a job's wait before its running time, and narrows to the critical path", async () => {
  const { region } = await open(report);
  const solve = region("Timeline").getByRole("row", { name: "solve" });
  const [waiting, running] = [
    await solve.locator("i.waiting").boundingBox(),
    await solve.locator("i.failed").boundingBox(),
  ];
  expect(waiting.x).toBeLessThanOrEqual(running.x);
  await region("Timeline").getByLabel("path only").check();
  await expect.poll(() => region("Timeline").getByRole("link").allInnerTexts()).toEqual(["check", "mesh", "solve"]);
});

test("a sweep is a grid of its values that opens at the failed task and follows the mouse", async () => {
  const { region } = await open(report);
  const job = region("Job solve");
  await textOf(job.locator("article").first()).toMatch(/Task 4\s+failed\s+mach=0\.8\s+angle=2\.50/);
  const grid = job.getByRole("slider");
  const [column, row] = [
    await grid.getByText("5", { exact: true }).boundingBox(),
    await grid.getByText("0.30").boundingBox(),
  ];
  await job.page().mouse.click(column.x + column.width / 2, row.y + row.height / 2);
  await textOf(job.locator("article").first()).toMatch(/Task 2\s+succeeded\s+mach=0\.30\s+angle=5/);
});

test("jobs and tasks can be reached by keyboard alone, and a reload keeps the place", async () => {
  const { page, region } = await open(report);
  await region("Job solve").getByRole("slider").waitFor();
  const tabTo = async (target) => {
    while (!(await target.evaluate((element) => element === document.activeElement))) await page.keyboard.press("Tab");
  };
  await tabTo(region("Job solve").getByRole("slider"));
  await page.keyboard.press("ArrowUp");
  await textOf(region("Job solve")).toMatch(/Task 1\s+succeeded/);
  await tabTo(region("Timeline").getByRole("link", { name: "check" }));
  await page.keyboard.press("Enter");
  await page.reload();
  await textOf(region("Job check")).toContain("Exit code\n0");
});

test("a provisioned cluster shows its nodes and node-hours", async () => {
  const { region } = await open(report);
  await textOf(region("Clusters")).toMatch(/2 nodes · <?[\d.]+ node-hours/);
  expect(await region("Clusters").locator("tbody tr").count()).toBe(2);
});

test("an output that was saved from its nodes is listed with its size", async () => {
  const { region } = await open(report);
  await textOf(region("Files")).toMatch(/ok\.txt\s+saved by the stack\s+check\s+\w{64}\s+5 B/);
});

test("it is light or dark as the system is, and fits a phone", async () => {
  const { page, region } = await open(report, { viewport: { width: 360, height: 740 } });
  await region("Job solve").getByRole("slider").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  const brightness = () =>
    page.evaluate(() => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)));
  expect(await brightness()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await brightness()).toBeLessThan(50);
});

test("a report offers nothing that needs the stack", async () => {
  const { page, region } = await open(report);
  await region("Job solve").getByRole("slider").waitFor();
  expect(await page.getByRole("button", { name: /Cancel|Resume/ }).count()).toBe(0);
});

test("report takes the latest run by default, and explains a bad run or place", async () => {
  expect((await folder.run(["report", "--out", "latest.html"])).stdout).toBe(`${folder.path("latest.html")}\n`);
  expect(folder.read("latest.html")).toContain(id);
  expect(folder.read("latest.html").length).toBeLessThan(300_000);
  expect(await folder.run(["report", "nonesuch"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("nonesuch"),
  });
  expect(await folder.run(["report", "--out", "no/such.html"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no/such.html"),
  });
});
