import type { Command } from "commander";
import { examples, jsonOption, runHelp, wholeNumber } from "../options.ts";

export function register(program: Command): void {
  program
    .command("ui")
    .summary("follow runs in a browser")
    .argument("[run]", "the run to open: its id, or a unique prefix (default: the list of runs)")
    .option("--port <number>", "the port on 127.0.0.1; 0 takes a free one", wholeNumber, 0)
    .addOption(jsonOption)
    .addHelpText("after", examples("muster ui", "muster ui 3f2a --port 8040"))
    .action(async (run, options) => (await import("./ui.ts")).ui(run, options));

  program
    .command("report")
    .summary("write a run's page as one HTML file")
    .argument("[run]", `${runHelp} (default: the latest)`)
    .option("-o, --out <file>", "where to write it (default: <name>_<id>.html)")
    .option("--no-logs", "leave out the logs of failed tasks")
    .addOption(jsonOption)
    .addHelpText("after", examples("muster report", "muster report 3f2a --out wing.html"))
    .action(async (run, options) => (await import("./report.ts")).report(run, options));
}
