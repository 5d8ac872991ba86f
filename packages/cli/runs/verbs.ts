import type { Command } from "commander";
import { examples, fileHelp, jsonOption, runHelp, wholeNumber, withWorkflowOptions } from "../options.ts";

export function register(program: Command): void {
  withWorkflowOptions(program.command("run"))
    .summary("start a run and follow it")
    .description("Start a run and follow it to its end. Ctrl-C stops following; the run goes on.")
    .argument("<file>", fileHelp)
    .option("-d, --detach", "print the run's id and return at once")
    .option("--simulate", "go through the graph without running the jobs' commands")
    .addOption(jsonOption)
    .addHelpText(
      "after",
      examples(
        "muster run wing.yaml -i mesh=fine -i workers=8",
        "muster run wing.yaml --clusters campus.yaml --detach",
        "muster run wing.yaml --local",
      ),
    )
    .action(async (file, options) => {
      (await import("../connection.ts")).wakeStack();
      await (await import("./run.ts")).run(file, options);
    });

  withWorkflowOptions(program.command("validate"))
    .summary("check a workflow without running it")
    .description("Check a workflow, its inputs and its files. Touches no cluster.")
    .argument("<file>", fileHelp)
    .addOption(jsonOption)
    .addHelpText("after", examples("muster validate wing.yaml -i mesh=fine"))
    .action(async (file, options) => (await import("./validate.ts")).validate(file, options));

  program
    .command("ls")
    .description("list runs, newest first")
    .option("-n, --limit <count>", "how many", wholeNumber, 20)
    .addOption(jsonOption)
    .action(async (options) => (await import("./ls.ts")).ls(options));

  program
    .command("status")
    .summary("show a run")
    .description("Show a run, with why each job waits or failed.")
    .argument("[run]", `${runHelp} (default: the latest)`)
    .option("-w, --watch", "follow it to its end, and exit 1 unless it succeeds")
    .option("--all", "show every job, however many there are")
    .addOption(program.createOption("--job <name>", "list this job's tasks").conflicts(["watch", "all"]))
    .addOption(jsonOption)
    .addHelpText("after", examples("muster status", "muster status 3f2a --watch", "muster status 3f2a --job solve"))
    .action(async (run, options) => (await import("./status.ts")).status(run, options));

  program
    .command("cancel")
    .summary("stop a run")
    .description("Stop a run, and wait until its jobs have ended and its nodes are released.")
    .argument("<run>", runHelp)
    .option("-d, --detach", "return once the request is stored")
    .addOption(jsonOption)
    .addHelpText("after", examples("muster cancel 3f2a"))
    .action(async (run, options) => (await import("./cancel.ts")).cancel(run, options));

  const stack = program
    .command("stack")
    .summary("inspect or stop this machine's stack")
    .description("The local stack starts when needed and ends itself when idle. MUSTER_HOME holds its data.");
  stack
    .command("status")
    .description("say whether it is running, and where its log is")
    .addOption(jsonOption)
    .action(async (options) => (await import("./stack.ts")).status(options));
  stack
    .command("stop")
    .description("stop it; jobs go on, and their runs continue when it next starts")
    .addOption(jsonOption)
    .action(async (options) => (await import("./stack.ts")).stop(options));
}
