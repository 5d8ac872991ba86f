import type { SchedulerName } from "#core/plan";
import { formatTime } from "#core/workflow/units";
import type { Field } from "../field.ts";
import { doubleQuoted } from "../shell-words.ts";
import { keep, nameFrom, type Section } from "../workflow.ts";
import type { Template } from "./blueprint.ts";
import type { Evaluation } from "./evaluation.ts";

export interface Manager {
  name: string;
  scheduler: SchedulerName;
  isCroupier: boolean;
  simulate: Field;
  workdirPrefix: Field;
  cluster: Section;
}

const schedulers = new Map<string, SchedulerName>([
  ["SLURM", "slurm"],
  ["TORQUE", "torque"],
  ["PBSPRO", "pbs"],
  ["BASH", "shell"],
  ["SHELL", "shell"],
]);

export function clusterOf(template: Template, evaluation: Evaluation, provision?: Section): Manager {
  const properties = evaluation.properties(template);
  const config = properties.get("config");
  const scheduler = schedulerOf(config.get("workload_manager", "infrastructure_interface", "type"));
  const own = properties.get("credentials", "ssh_config");
  // The oldest spelling has the credentials inside config.
  const credentials = own.given || !config.get("credentials").given ? own : config.get("credentials");
  if (provision && credentials.given)
    credentials.warn("is left out: Muster reaches the nodes that it starts through SSM.");
  const [ssh, ...jumps] = provision ? [] : destinations(credentials.given ? credentials : config.get("credentials"));
  const prefix = evaluation.jobPrefix(template).text() ?? "";
  const cluster = {
    scheduler,
    ssh: ssh?.includes(":") ? `ssh://${ssh}` : ssh,
    jump: jumps.toReversed().join(",") || undefined,
    provision,
    base_dir: keep(properties.get("base_dir"), (field) => field.text()) ?? (provision ? undefined : "$HOME"),
    job_prefix: prefix || undefined,
    setup: `export CURRENT_WORKDIR="$MUSTER_WORKDIR" CFY_EXECUTION_ID="$MUSTER_RUN" CFY_JOB_NAME=${doubleQuoted(`${prefix}$MUSTER_JOB`)}`,
    monitor: monitorOf(properties, scheduler),
    cleanup: cleanupOf(properties.get("skip_cleanup")),
  };
  const [simulate, workdirPrefix] = [properties.get("simulate"), properties.get("workdir_prefix")];
  if (simulate.flag())
    simulate.warn(
      "muster run only simulates this blueprint. The imported workflow runs for real unless given --simulate.",
    );
  config.accept("country_tz", "timezone");
  config.warnOfRest();
  properties.accept("job_prefix", "agent_config");
  properties.warnOfRest();
  const isCroupier = template.type.startsWith("croupier.");
  return { name: nameFrom(template.name), scheduler, isCroupier, simulate, workdirPrefix, cluster };
}

function schedulerOf(field: Field): SchedulerName {
  const name = field.required();
  const scheduler = schedulers.get(name?.toUpperCase() ?? "SLURM");
  return scheduler ?? field.error(`"${name}" is not one of ${[...schedulers.keys()].join(", ")}.`) ?? "slurm";
}

/** The host as `user@host:port`, then the host that it is reached through, and so on outwards. */
function destinations(credentials: Field): string[] {
  const host = credentials.get("host").required() ?? "";
  const user = credentials.get("user", "username").text();
  const port = credentials.get("port", "ssh_port").integer(1) ?? 22;
  const tunnel = credentials.get("tunnel", "ssh_tunnel");
  for (const key of ["password", "private_key", "private_key_password"]) {
    const secret = credentials.get(key);
    if (secret.given && !credentials.origin.faults) {
      secret.warn(`is not copied. Muster uses your own ssh: add a key for ${host} to ssh-agent or ~/.ssh/config.`);
    }
  }
  // Muster always starts a login shell.
  credentials.accept("login_shell", "ssh_login_shell");
  credentials.warnOfRest();
  const destination = `${user ? `${user}@` : ""}${host.includes(":") ? `[${host}]` : host}${port === 22 ? "" : `:${port}`}`;
  return [destination, ...(tunnel.given && !tunnel.origin.faults ? destinations(tunnel) : [])];
}

function monitorOf(properties: Field, scheduler: SchedulerName): Section {
  const options = properties.get("monitoring_options");
  const seconds = options.get("monitor_period").integer(1) ?? properties.get("monitor_period").integer(1);
  options.warnOfRest();
  const external = properties.get("external_monitor_entrypoint", "monitor_entrypoint");
  const isNeedless = scheduler === "shell" && external.text();
  const entrypoint = isNeedless ? external.warn("is left out: there is no queue to watch.") : external.text();
  const port = properties.get("external_monitor_port", "monitor_port").text() ?? ":9090";
  const type = properties.get("external_monitor_type", "monitor_type");
  if (entrypoint && type.given && type.text() !== "PROMETHEUS") type.error("the only external monitor is PROMETHEUS.");
  const address = entrypoint?.replace(/(?<!:\d+)$/, port.replace(/^:?/, ":"));
  return { period: seconds && formatTime(seconds), prometheus: address?.replace(/^(?!https?:\/\/)/, "http://") };
}

/** The plugin removed the folder only when told to uninstall, so a blueprint that is silent keeps its results. */
function cleanupOf(skip: Field): true | undefined {
  if (skip.flag() !== false) return undefined;
  skip.warn(
    "the run's folder, with any results in it, is removed as soon as the run succeeds. Set it to true to keep it.",
  );
  return true;
}
