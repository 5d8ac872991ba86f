import { Argument, type Command } from "commander";
import { examples, jsonOption } from "../options.ts";

export function register(program: Command): void {
  program
    .command("init")
    .summary("write a first workflow")
    .description("Write a small workflow that runs on this machine as it is. An existing file is never replaced.")
    .argument("[file]", "the file to write, or a folder for it", "workflow.yaml")
    .addOption(jsonOption)
    .addHelpText("after", examples("muster init", "muster init wing-study/"))
    .action(async (file, options) => (await import("./init.ts")).init(file, options));

  program
    .command("schema")
    .summary("print the workflow file's JSON Schema, for editors")
    .description(
      "Print the workflow file's JSON Schema. An editor with a YAML language server finds it by this first line:\n" +
        "  # yaml-language-server: $schema=muster.schema.json",
    )
    .addHelpText("after", examples("muster schema > muster.schema.json"))
    .action(async () => (await import("./schema.ts")).schema());

  program
    .command("completion")
    .summary("print a shell's completion script")
    .addArgument(new Argument("<shell>", "the shell").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        "source <(muster completion bash)    # in ~/.bashrc",
        "source <(muster completion zsh)     # in ~/.zshrc, after compinit",
        "muster completion fish > ~/.config/fish/completions/muster.fish",
      ),
    )
    .action(async (shell) => (await import("./completion.ts")).completion(shell, program));
}
