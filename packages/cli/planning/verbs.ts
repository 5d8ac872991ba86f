import type { Command } from "commander";
import { examples, fileHelp, jsonOption, withWorkflowOptions } from "../options.ts";

export function register(program: Command): void {
  withWorkflowOptions(program.command("plan"))
    .summary("show a workflow's graph, scripts and predicted timeline")
    .description("Predicts a run from the last run's times, or else from time limits. It touches no cluster.")
    .argument("<file>", fileHelp)
    .option("--no-scripts", "leave out the jobs' scripts")
    .option("--no-history", "go by time limits even if the workflow has run before")
    .addOption(jsonOption)
    .addHelpText("after", examples("muster plan wing.yaml", "muster plan wing.yaml -i workers=8 --no-scripts"))
    .action(async (file, options) => (await import("./plan.ts")).plan(file, options));

  program
    .command("nodes")
    .summary("list the provisioned nodes that are alive")
    .argument("[node]", "only the nodes with this name or instance id")
    .addOption(jsonOption)
    .action(async (node, options) => (await import("./nodes.ts")).nodes(node, options));
}
