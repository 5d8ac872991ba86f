import { expect, test } from "vitest";
import { scratch } from "#test/support/muster";
import { open, reportOf, serve, textOf } from "./browser.ts";

// Running so many tasks would take most of the suite's time, so a failed first job has them skipped.
const gate = { run: "exit 1" };
const upTo = (count: number) => [...Array(count).keys()];
const elementsOf = (page) => page.locator("*").count();

test("any of 10,000 tasks can be found on a live page of under 1,000 elements", async () => {
  const solve = { needs: ["gate"], sweep: { x: upTo(100), y: upTo(100) }, run: "true" };
  const folder = scratch({ "sweep.json": JSON.stringify({ jobs: { gate, solve } }) });
  const { id } = await folder.json(["run", "sweep.json"]);
  const { page, region } = await open((await serve(folder, [id])).url);

  await region("Graph").getByRole("link", { name: "solve" }).click();
  await region("Job solve").getByRole("slider").press("End");
  await textOf(region("Job solve").locator("article").first()).toMatch(/Task 9999\s.*x=99\s+y=99/s);
  await page.getByLabel("Filter tasks").fill("x=7 y=4");
  await expect.poll(() => region("Job solve").getByRole("link").allInnerTexts()).toEqual(["704"]);
  expect(await elementsOf(page)).toBeLessThan(1000);
});

test("a run of 2,000 jobs is drawn as a grid, with the graph around the open job", async () => {
  const link = (step: number) => [`step-${step}`, { needs: [step ? `step-${step - 1}` : "gate"], run: "true" }];
  const folder = scratch({
    "chain.json": JSON.stringify({ jobs: { gate, ...Object.fromEntries(upTo(2000).map(link)) } }),
  });
  const { id } = await folder.json(["run", "chain.json"]);
  const { page, region, press } = await open(await reportOf(folder, id));

  await press("Next jobs");
  await textOf(region("Timeline")).toContain("16–30 of 2,001");
  await page.getByLabel("Filter jobs").fill("step-1234");
  await region("Timeline").getByRole("link", { name: "step-1234" }).click();
  await expect
    .poll(() => region("Graph").locator("a b").allInnerTexts())
    .toEqual(["step-1233", "step-1234", "step-1235"]);
  await region("Graph").getByRole("slider").press("Home");
  await textOf(region("Job gate")).toContain("failed");
  expect(await elementsOf(page)).toBeLessThan(1000);
});
