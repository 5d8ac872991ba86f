import type { Command } from "commander";
import { examples, wholeNumber } from "../options.ts";

const runHelp = "a run's id, or a unique prefix of it";

export function register(program: Command): void {
  program
    .command("logs")
    .summary("print a job's output")
    .description("Print what a job's latest attempt wrote, byte for byte.")
    .argument("<run>", runHelp)
    .argument("<job>", "a job's name")
    .option("-t, --task <index>", "which task of a sweep, from 0", wholeNumber)
    .option("--stderr", "its standard error, not its standard output")
    .option("-f, --follow", "go on printing until the task has ended, through its retries")
    .addHelpText("after", examples("muster logs 3f2a mesh --follow", "muster logs 3f2a solve --task 7 --stderr"))
    .action(async (run, job, options) => (await import("./logs.ts")).logs(run, job, options));
}
