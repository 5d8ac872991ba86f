import { homedir } from "node:os";
import type { Runner } from "../runner.ts";
import { user } from "../settings.ts";

/** A machine with an SSM agent: this one, or a local node. */
export interface Instance {
  id: string;
  cwd: string;
  /** Laid over the agent's own minimal environment. */
  env: Record<string, string>;
  tags?: Record<string, string>;
}

/** The instances whose agents are online. Deleting one kills its commands. */
export class Instances extends Map<string, Instance> {
  onOffline = (_id: string) => {};

  override delete(id: string): boolean {
    this.onOffline(id);
    return super.delete(id);
  }
}

/** As GetCommandInvocation names them. */
export interface Result {
  Status: "Pending" | "InProgress" | "Success" | "Failed" | "TimedOut" | "Cancelled";
  StatusDetails: string;
  ResponseCode: number;
  StandardOutputContent: string;
  StandardErrorContent: string;
}

export interface Order {
  instance: Instance;
  commandId: string;
  script: string;
  deliverySeconds: number;
  executionSeconds: number;
  onChange(result: Result): void;
}

const workers = 5;
const path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export const withoutOutput = (Status: Result["Status"], StatusDetails: string = Status): Result => ({
  Status,
  StatusDetails,
  ResponseCode: -1,
  StandardOutputContent: "",
  StandardErrorContent: "",
});

/** The SSM agents of all instances: five commands at a time on each, and the rest wait their turn. */
export function createAgents(runner: Runner, socketPath: string, signal: AbortSignal) {
  const open = new Map<string, { order: Order; timer: NodeJS.Timeout; life?: AbortController }>();
  const base = {
    HOME: homedir(),
    USER: user,
    PATH: path,
    LANG: "C.UTF-8",
    MUSTER_AGENT: "user",
    MUSTER_SOCKET: socketPath,
  };
  signal.addEventListener("abort", () => {
    for (const { timer } of open.values()) clearTimeout(timer);
    open.clear();
  });

  const commandsOn = (instanceId: string) => [...open.values()].filter(({ order }) => order.instance.id === instanceId);

  function end(commandId: string, result: Result) {
    const command = open.get(commandId);
    if (!command) return;
    open.delete(commandId);
    clearTimeout(command.timer);
    command.life?.abort();
    command.order.onChange(result);
    startWaiting(command.order.instance.id);
  }

  const timeOut = (commandId: string, seconds: number, details: string) =>
    setTimeout(() => end(commandId, withoutOutput("TimedOut", details)), seconds * 1000);

  /** The map keeps the order of arrival, so the first five are those that run. */
  function startWaiting(instanceId: string) {
    for (const command of commandsOn(instanceId).slice(0, workers)) {
      if (command.life) continue;
      const { instance, commandId, script, executionSeconds, onChange } = command.order;
      clearTimeout(command.timer);
      command.timer = timeOut(commandId, executionSeconds, "ExecutionTimedOut");
      command.life = new AbortController();
      onChange(withoutOutput("InProgress"));
      const env = { ...base, SSM_COMMAND_ID: commandId, ...instance.env };
      runner({ script, cwd: instance.cwd, env, signal: command.life.signal, hangUp: signal }).then(
        (exit) => end(commandId, resultOf(exit)),
        () => end(commandId, withoutOutput("Failed", "Undeliverable")),
      );
    }
  }

  return {
    accept(order: Order) {
      open.set(order.commandId, { order, timer: timeOut(order.commandId, order.deliverySeconds, "DeliveryTimedOut") });
      startWaiting(order.instance.id);
    },
    cancel: (commandId: string) => end(commandId, withoutOutput("Cancelled")),
    /** Last first, so that none starts in a place that has just come free. */
    takeOffline(instanceId: string) {
      for (const { order } of commandsOn(instanceId).reverse())
        end(order.commandId, withoutOutput("Failed", "Undeliverable"));
    },
  };
}

/** The real agent reads 137 as its own kill at the time limit. */
function resultOf({ exitCode, stdout, stderr }: Awaited<ReturnType<Runner>>): Result {
  if (exitCode === 137) return withoutOutput("TimedOut", "ExecutionTimedOut");
  return {
    ...withoutOutput(exitCode === 0 ? "Success" : "Failed"),
    ResponseCode: exitCode,
    StandardOutputContent: cut(stdout, 24_000, "\n--output truncated--"),
    StandardErrorContent: cut(stderr, 8000, "\n--error truncated--"),
  };
}

function cut(text: string, limitBytes: number, mark: string): string {
  if (Buffer.byteLength(text) < limitBytes) return text;
  return Buffer.from(text).toString("utf8", 0, limitBytes - mark.length) + mark;
}
