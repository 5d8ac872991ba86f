#!/usr/bin/env node
import { Command, Option } from "commander";
import { description, version } from "../../package.json";
import * as authoring from "./authoring/verbs.ts";
import * as check from "./check/verbs.ts";
import { exitCodeOf, explain } from "./failure.ts";
import * as importing from "./importing/verbs.ts";
import * as page from "./page/verbs.ts";
import * as planning from "./planning/verbs.ts";
import * as results from "./results/verbs.ts";
import * as revisiting from "./revisiting/verbs.ts";
import * as runs from "./runs/verbs.ts";
import * as schedules from "./schedules/verbs.ts";

const afterword = `
Start with:
  muster init                 write a first workflow
  muster run workflow.yaml    run it, on this machine unless it names a cluster

Exit codes: 0 success, 1 the run failed or was cancelled, 2 bad input or usage,
3 the stack cannot be reached.`;

const program = new Command("muster")
  .description(description)
  .version(version)
  .addOption(new Option("--api <url>", "use a deployed stack, not this machine's").env("MUSTER_API"))
  .on("option:api", (url) => {
    process.env.MUSTER_API = url;
  })
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", afterword)
  .exitOverride();

const groups = {
  "Runs:": [runs, revisiting, results, page, schedules],
  "Workflows and clusters:": [planning, check, importing, authoring],
};
for (const [heading, areas] of Object.entries(groups)) {
  for (const area of areas) area.register(program.commandsGroup(heading));
}

program.helpCommand(true);

// A reader that has seen enough, as `head` has, is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit();
  });
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = exitCodeOf(error);
  explain(error, { json: process.argv.includes("--json") });
}
