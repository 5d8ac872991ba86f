import type { Command } from "commander";
import { examples, jsonOption, wholeNumber, withWorkflowOptions } from "../options.ts";

export function register(program: Command): void {
  withWorkflowOptions(program.command("check"))
    .summary("try each cluster of a workflow, and say how to fix what is wrong")
    .description(
      "Try each cluster: login, folder, scheduler and each job's resources. One small job then tries the shared " +
        "folder, setup, modules, containers and two MPI ranks on a node. None of the workflow's jobs is run.",
    )
    .argument("<file>", "the workflow")
    .option("--wait <seconds>", "how long the small job may wait in the queue", wholeNumber, 15)
    .addOption(jsonOption)
    .addHelpText("after", examples("muster check workflow.yaml", "muster check workflow.yaml --clusters campus.yaml"))
    .action(async (file, options) => (await import("./check.ts")).check(file, options));
}
