import type { Field } from "../field.ts";
import type { Env } from "../workflow.ts";
import { resourcesOf } from "./placement.ts";

/** Names become part of variables' names, where OpenPAI's `.` and `~` cannot be. */
function identifierOf(field: Field): string {
  const written = field.required() ?? "";
  const name = written.replace(/\W/g, "_").replace(/^(?=\d)/, "_");
  if (name !== written) field.warn(`is now "${name}".`);
  return name;
}

/** A task role with OpenPAI's defaults, and the variables that describe it. */
export function roleOf(role: Field) {
  const name = identifierOf(role.get("name"));
  const count = role.get("taskNumber").integer(1) ?? 1;
  const [cpus, gpus] = [role.get("cpuNumber").integer(1) ?? 1, role.get("gpuNumber").integer() ?? 0];
  const [memoryMiB, shmMiB] = [role.get("memoryMB").integer(1), role.get("shmMB").integer(1)];
  const threshold = (field: Field) => {
    const tasks = field.integer(1);
    return tasks && tasks > count ? field.error(`${tasks} is more than taskNumber, which is ${count}.`) : tasks;
  };
  const minSucceeded = threshold(role.get("minSucceededTaskCount"));
  const failed = role.get("minFailedTaskCount");
  const neverFails = role.entries().has("minFailedTaskCount") && !failed.given;
  if (neverFails) failed.warn("null let every task fail. The job now fails if all of them do.");
  const minFailed = neverFails ? count : threshold(failed);
  const env: Env = {
    [`PAI_RESOURCE_${name}`]: [gpus, cpus, memoryMiB ?? 100, shmMiB ?? 64].join(),
    [`PAI_MIN_FAILED_TASK_COUNT_${name}`]: minFailed ?? 1,
    [`PAI_MIN_SUCCEEDED_TASK_COUNT_${name}`]: minSucceeded,
  };
  const command = role.get("command");
  if (!command.given) command.error("is required.");
  const settings = {
    count,
    resources: resourcesOf(cpus, gpus, memoryMiB),
    ports: { http: 1, ssh: 1, ...Object.fromEntries(role.get("portList").items().map(portOf)) },
    min_succeeded: minSucceeded,
    min_failed: minFailed,
  };
  role.warnOfRest();
  return { field: role, name, command, shmMiB, env, settings };
}

function portOf(port: Field): [string, number] {
  const [label, beginAt] = [identifierOf(port.get("label")), port.get("beginAt")];
  if (beginAt.integer())
    beginAt.warn(`ports are picked from the free ones. Read them from $PAI_CONTAINER_HOST_${label}_PORT_LIST.`);
  const count = port.get("portNumber").integer(1) ?? 1;
  port.warnOfRest();
  return [label, count];
}
