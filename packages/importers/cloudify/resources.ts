import { formatSize, formatTime } from "#core/workflow/units";
import type { Field } from "../field.ts";
import { keep, plainValue } from "../workflow.ts";
import type { Manager } from "./cluster.ts";

/** Options went through a shell, and some blueprints have quotes inside their values for its sake. */
function unquoted(field: Field): Field {
  const inner = typeof field.value === "string" && /^(["'])(.*)\1$/.exec(field.value);
  return inner ? field.with(inner[2], field.origin) : field;
}

const text = (field: Field) => unquoted(field).text();
const count = (field: Field) => unquoted(field).integer(1);

/** Reads only the options that the manager passed on; the others are left for the caller to warn of. */
export function resourcesOf(options: Field, { scheduler, isCroupier }: Manager) {
  if (scheduler === "shell") return undefined;
  const isSlurm = scheduler === "slurm";
  const queueKeys: [string, string] = isSlurm ? ["partition", "queue"] : ["queue", "partition"];
  const option = (key: string, passedOn = true) => (passedOn ? options.get(key) : options.with(undefined));
  const memory = option("memory", isSlurm || isCroupier);
  const wantsAllMemory = isSlurm && memory.value === "0";
  return {
    ...layoutOf(options.get("nodes", "select"), option("tasks", isSlurm), options.get("tasks_per_node", "mpiprocs")),
    memory: wantsAllMemory ? undefined : keep(memory, memoryOf),
    time: keep(option("max_time"), (field) => timeOf(field, isSlurm)),
    partition: keep(isCroupier ? options.get(...queueKeys) : option(queueKeys[0]), text),
    account: keep(option("account", isCroupier), text),
    qos: keep(option("qos", isSlurm), text),
    reservation: keep(option("reservation", isSlurm), text),
    flags: [...(isSlurm ? slurmFlags(options) : pbsFlags(options, isCroupier)), wantsAllMemory ? "--mem=0" : undefined],
  };
}

/** Slurm forgave numbers that do not multiply out, and a workflow does not. */
function layoutOf(nodes: Field, tasks: Field, perNode: Field) {
  const layout = { nodes: keep(nodes, count), ranks: keep(tasks, count), ranks_per_node: keep(perNode, count) };
  const [nodeCount = 0, total = 0, most = 0] = Object.values(layout).map((value) => Number(plainValue(value) ?? 0));
  if (total && total < nodeCount) layout.nodes = nodes.warn(`is left out: there are only ${total} tasks.`);
  else if (nodeCount && total && most && Math.ceil(total / most) !== nodeCount) {
    layout.ranks_per_node = perNode.warn(`is left out: ${total} tasks are spread over ${nodeCount} nodes.`);
  }
  return layout;
}

function flag(prefix: string, field: Field): string | undefined {
  const value = text(field);
  return value && prefix + value;
}

function slurmFlags(options: Field) {
  return [
    flag("--mail-user=", options.get("mail_user", "mail-user")),
    flag("--mail-type=", options.get("mail_type", "mail-type")),
  ];
}

function pbsFlags(options: Field, isCroupier: boolean) {
  const rerunnable = options.get("rerunnable").flag();
  return [
    rerunnable === undefined ? undefined : `-r ${rerunnable ? "y" : "n"}`,
    flag("-W group_list=", options.get("group_name")),
    ...(isCroupier ? [flag("-M ", options.get("mail_user")), flag("-m ", options.get("mail_type"))] : []),
  ];
}

function memoryOf(field: Field): string | undefined {
  const written = text(field);
  if (written === undefined) return undefined;
  const [, amount, unit = "m"] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?b?)?$/i.exec(written) ?? [];
  if (!amount) return field.error(`"${written}" is not a size such as 4000 or 4G.`);
  return formatSize(Math.ceil(Number(amount) * 1024 ** ("kmgt".indexOf(unit.toLowerCase()) - 1)));
}

/** Slurm reads a bare number as minutes and PBS as seconds. Both read `4:00` as four minutes, and Slurm rounds up. */
function timeOf(field: Field, isSlurm: boolean): string | undefined {
  const written = text(field);
  if (written === undefined) return undefined;
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(written) ?? [];
  if (!clock) return field.error(`"${written}" is not a time such as 01:30:00.`);
  const parts = clock.split(":").map(Number);
  const firstUnit = days || parts.length === 3 ? 3600 : parts.length === 2 || isSlurm ? 60 : 1;
  const seconds = parts.reduce(
    (sum, part, position) => sum + (part * firstUnit) / 60 ** position,
    Number(days ?? 0) * 86_400,
  );
  if (seconds === 0) return field.warn("is left out, so the queue's own limit applies.");
  return formatTime(isSlurm ? Math.ceil(seconds / 60) * 60 : seconds);
}
