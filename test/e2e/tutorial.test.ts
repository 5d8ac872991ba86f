import { expect, test } from "vitest";
import { blocksOf } from "#test/support/docs";
import { scratch } from "#test/support/muster";

const runId = /(?<=^throw +)\w{10}/m;

/** Without what differs from one run to the next. */
const steady = (line: string) =>
  line
    .replace(runId, "RUN")
    .replace(/\b(\d+m )?[\d.]+m?s\b/g, "TIME")
    .replace(/\s+/g, " ")
    .trim();

test("the tutorial's steps, taken in order, print what it shows", async () => {
  const folder = scratch();
  const realIds = new Map<string, string>();
  let workflow: string;

  async function type(line: string, shown: string[]) {
    const [program, ...args] = line.split(" ").map((word) => realIds.get(word) ?? word);
    const { code, stdout, stderr } =
      program === "cat" ? { code: 0, stdout: folder.read(args[0]), stderr: "" } : await folder.run(args);
    const printed = `${stdout}\n${stderr}`.split("\n").map(steady);
    expect(printed, line).toEqual(expect.arrayContaining(shown.map(steady)));
    expect(code, `${line}\n${stderr}`).toBe(shown.some((text) => text.includes("failed after")) ? 1 : 0);
    const [shownId] = runId.exec(shown.join("\n")) ?? [];
    if (shownId) realIds.set(shownId.slice(0, 4), runId.exec(stdout)[0]);
  }

  // `sh` blocks need a cluster or an account.
  for (const { language, text } of blocksOf("docs/tutorial.md")) {
    if (language === "yaml") {
      const [, name] = /^# (\S+)/.exec(text);
      workflow ??= name;
      folder.write({ [name]: text });
    } else if (language === "diff") {
      const [, before, after] = /^-(.*)\n\+(.*)\n$/.exec(text);
      expect(folder.read(workflow)).toContain(before);
      folder.write({ [workflow]: folder.read(workflow).replace(before, () => after) });
    } else if (language === "console") {
      for (const step of text.split(/^\$ /m).slice(1)) {
        const [line, ...shown] = step.trimEnd().split("\n");
        await type(line, shown);
      }
    }
  }
  expect(realIds.size).toBe(2);
});
