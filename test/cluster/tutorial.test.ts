import { expect, onTestFinished, test } from "vitest";
import { blocks } from "#test/support/docs";
import { startSite } from "./labs/site.ts";

test("the tutorial's Slurm step works, with the lab's host and partition", async () => {
  const { muster, stop } = await startSite({ nodes: 1 });
  onTestFinished(stop);
  const [workflow, campus] = blocks("docs/tutorial.md", "yaml");
  muster.write({
    "throw.yaml": workflow,
    "campus.yaml": campus.replace("login.example.edu", "login").replace("short", "main"),
  });
  const [commands] = blocks("docs/tutorial.md", "sh");
  for (const line of commands.trim().split("\n")) {
    const { code, stdout, stderr } = await muster.run(line.split(" ").slice(1));
    expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
  }
  await muster.run(["fetch", (await muster.json(["status"])).id, "--to", "results"]);
  expect(muster.read("results/best.txt")).toContain("drag 0.05 flies 26 m at 35 degrees");
});
