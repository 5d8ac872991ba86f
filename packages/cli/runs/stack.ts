import { stackStatus, stopStack } from "#local/launch";
import type { JsonOption } from "../options.ts";
import { print, printJson, table } from "../output.ts";
import { clock } from "./phrases.ts";

export async function status({ json }: JsonOption): Promise<void> {
  const stack = await stackStatus();
  if (json) return printJson(stack);
  if (!stack.running) return print(`The local stack is not running. Its data is in ${stack.home}`);
  print(`The local stack has been running on ${stack.host} since ${clock(stack.startedAt)}.`);
  print(
    table([
      ["  pid", String(stack.pid)],
      ["  memory", `${stack.memoryMiB} MiB`],
      ["  data", stack.home],
      ["  socket", stack.socketPath],
      ["  log", stack.logPath],
    ]),
  );
}

export async function stop({ json }: JsonOption): Promise<void> {
  const stopped = await stopStack();
  if (json) printJson({ stopped });
  else print(stopped ? "The local stack has stopped." : "The local stack was not running.");
}
