import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { scratch } from "#test/support/muster";

test("init writes a workflow that runs, and never replaces a file", async () => {
  const s = scratch({ "mine.yaml": "mine" });
  expect(await s.json(["init", "my study"])).toEqual({ file: "my study/workflow.yaml" });
  const { code, stderr, json } = await s.run(["run", "my study/workflow.yaml", "-i", "offset=1", "--json"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.not.stringContaining("warning") });
  expect(s.read(json.clusters.local.workdir, "total.txt")).toBe("54\n");
  expect(await s.run(["init", "mine.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("exists already"),
  });
  expect(s.read("mine.yaml")).toBe("mine");
});

test("schema describes the keys", async () => {
  const { json } = await scratch().run(["schema"]);
  expect(json.properties.jobs.additionalProperties.properties.run.description).toContain("bash");
});

test("bash completes verbs, their options and their choices, and leaves files to the shell", async () => {
  const { stdout: script } = await scratch().run(["completion", "bash"]);
  const offered = (line: string) => {
    const ask = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _muster; echo "${COMPREPLY[*]}"';
    return execFileSync("bash", ["-c", `${script}\n${ask}`, "bash", ...line.split(" ")], { encoding: "utf8" }).trim();
  };
  expect(offered("muster val")).toBe("validate");
  expect(offered("muster --api url run w.yaml --cl")).toBe("--clusters");
  expect(offered("muster stack sto")).toBe("stop");
  expect(offered("muster completion ")).toBe("bash zsh fish");
  expect(offered("muster run ")).toBe("");
});
