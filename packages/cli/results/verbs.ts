import type { Command } from "commander";
import { examples, jsonOption, runHelp } from "../options.ts";

export function register(program: Command): void {
  program
    .command("fetch")
    .summary("bring a run's outputs here")
    .description("Bring the outputs of a run's ended tasks to this machine, but for those that are here already.")
    .argument("<run>", runHelp)
    .option("--to <dir>", "the folder to put them in (default: ./<name>_<run id>)")
    .option("--job <name>", "only this job's")
    .addOption(jsonOption)
    .addHelpText("after", examples("muster fetch 3f2a", "muster fetch 3f2a --job plot --to figures"))
    .action(async (run, options) => (await import("./fetch.ts")).fetch(run, options));

  program
    .command("manifest")
    .summary("list what a run has published or saved")
    .description("List each file that a run has published or saved: its size, its checksum, its job and where it went.")
    .argument("<run>", runHelp)
    .option("--job <name>", "only this job's")
    .addOption(jsonOption)
    .addHelpText("after", examples("muster manifest 3f2a --json > manifest.json"))
    .action(async (run, options) => (await import("./manifest.ts")).manifest(run, options));
}
