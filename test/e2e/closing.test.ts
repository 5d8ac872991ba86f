import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { runInBash } from "#local/runner";
import { servedStack } from "#test/support/served";

/** The command that removes a folder ends as `ssh` may when its link drops: with 255, and without a word. */
function cutOffRemoval(script: string) {
  return script.replace(/(?<=^parts='[^:]*:)[^']+/m, (encoded) => {
    const code = Buffer.from(encoded, "base64").toString();
    if (!code.includes("remove_folder")) return encoded;
    return Buffer.from(code.replace("main() {", "main() { return 255")).toString("base64");
  });
}

test("a cleanup that fails without a word is reported, and its folder does not count as removed", async () => {
  const runner = (command) => runInBash({ ...command, script: cutOffRemoval(command.script) });
  const { api, ended, clusters } = await servedStack({ runner });
  const workflow = { clusters: { here: { ...clusters.here, cleanup: true } }, jobs: { a: { run: "true" } } };
  const run = await ended((await api("POST", "/runs", { workflow })).id);

  const { workdir, removed, message } = run.clusters.here;
  expect([run.state, existsSync(workdir)]).toEqual(["succeeded", true]);
  expect([removed, message]).toEqual([undefined, "Closing here failed with exit code 255."]);
});
