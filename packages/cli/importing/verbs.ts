import type { Command } from "commander";
import { examples, jsonOption, withInputs } from "../options.ts";

export function register(program: Command): void {
  withInputs(program.command("import"))
    .summary("print the workflow for a Cloudify, Heat or OpenPAI file")
    .argument("<file>", "a Cloudify blueprint, a Heat MPI template, an OpenPAI job or an NNI experiment")
    .addOption(jsonOption)
    .addHelpText(
      "after",
      examples(
        "muster import blueprint.yaml --inputs inputs.yaml > workflow.yaml",
        "muster import mpi.yaml -i count=4",
      ),
    )
    .action(async (file, options) => (await import("./import.ts")).importFile(file, options));
}
