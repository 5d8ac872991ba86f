import type { Command } from "commander";
import { examples, fileHelp, jsonOption, withWorkflowOptions } from "../options.ts";

export function register(program: Command): void {
  const schedule = program
    .command("schedule")
    .summary("run a workflow again and again")
    .description("Recurring runs. A turn is skipped while the run of the one before is still going.");

  withWorkflowOptions(schedule.command("add"))
    .summary("add a schedule")
    .description(
      "Add a schedule for the workflow and its files as they are now. In an input, {date} and {time} stand for the scheduled time.",
    )
    .argument("<file>", fileHelp)
    .requiredOption("--cron <expression>", "minute, hour, day, month and weekday, as in crontab")
    .option("--tz <zone>", "a time zone, such as Europe/Madrid (default: this machine's)")
    .option("--name <name>", "what to call the schedule (default: the workflow's name)")
    .addOption(jsonOption)
    .addHelpText(
      "after",
      examples(
        "muster schedule add forecast.yaml --cron '30 6 * * *' --tz Europe/Madrid -i 'day={date}'",
        "muster schedule add regression.yaml --cron '0 22 * * MON-FRI' --name nightly",
      ),
    )
    .action(async (file, options) => (await import("./add.ts")).add(file, options));

  schedule
    .command("ls")
    .description("list schedules, with their next and last turns")
    .addOption(jsonOption)
    .action(async (options) => (await import("./ls.ts")).ls(options));

  schedule
    .command("rm")
    .description("remove a schedule; its runs stay, and one that is going goes on")
    .argument("<name>", "the schedule's name")
    .addOption(jsonOption)
    .action(async (name, options) => (await import("./rm.ts")).rm(name, options));
}
