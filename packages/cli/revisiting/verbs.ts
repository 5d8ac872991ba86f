import type { Command } from "commander";
import { examples, jsonOption, repeated, runHelp, wholeNumber, withWorkflowOptions } from "../options.ts";

export function register(program: Command): void {
  program
    .command("logs")
    .summary("print a job's output")
    .description("Print what a job's latest attempt wrote, byte for byte.")
    .argument("<run>", runHelp)
    .argument("<job>", "a job's name")
    .option("-t, --task <index>", "which task of a sweep, from 0", wholeNumber)
    .option("-m, --member <role[:index]>", "in a job with roles, only this member's output")
    .option("-n, --tail <lines>", "start at the last lines", wholeNumber)
    .option("--stderr", "its standard error, not its standard output")
    .option("-f, --follow", "go on printing until the task has ended, through its retries")
    .addHelpText("after", examples("muster logs 3f2a mesh --follow", "muster logs 3f2a solve --task 7 --stderr"))
    .action(async (run, job, options) => (await import("./logs.ts")).logs(run, job, options));

  withWorkflowOptions(program.command("resume"))
    .summary("go on with a run, redoing only what failed or changed")
    .description(
      "Go on with a run that has ended, in the same folder. It says what will run again and why, and then follows " +
        "the run. Earlier inputs, --clusters and --local still count.",
    )
    .argument("<run>", runHelp)
    .argument("[file]", "the workflow as it is now, with its files (default: as it last ran)")
    .option("-n, --dry-run", "only say what would run")
    .option("--keep <job>", "keep this job's succeeded tasks, whatever has changed; may be repeated", repeated)
    .option("--redo <job>", "run this job again in any case; may be repeated", repeated)
    .option("-d, --detach", "print the run's id and return at once")
    .addOption(jsonOption)
    .addHelpText(
      "after",
      examples(
        "muster resume 3f2a",
        "muster resume 3f2a wing.yaml --dry-run",
        "muster resume 3f2a wing.yaml --keep mesh",
      ),
    )
    .action(async (run, file, options) => (await import("./resume.ts")).resume(run, file, options));

  program
    .command("clean")
    .summary("remove an ended run's folders")
    .description("Remove an ended run's folders, with its outputs and logs. Its status and published files stay.")
    .argument("<run>", runHelp)
    .addOption(jsonOption)
    .addHelpText("after", examples("muster fetch 3f2a && muster clean 3f2a"))
    .action(async (run, options) => (await import("./clean.ts")).clean(run, options));
}
