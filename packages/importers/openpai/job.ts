import { posix } from "node:path";
import type { Field } from "../field.ts";
import { secretReference, soundsSecret } from "../secrets.ts";
import { doubleQuoted, script, withInput } from "../shell-words.ts";
import { givenInput, type Source, warnOfUnknownInputs } from "../source.ts";
import { type Env, nameFrom, type Translation } from "../workflow.ts";
import { codeOf, placementOf } from "./placement.ts";
import { roleOf } from "./role.ts";
import variables from "./variables.sh";

const storageInput = "PAI_DEFAULT_FS_URI";
const folderVariables = { dataDir: "PAI_DATA_DIR", outputDir: "PAI_OUTPUT_DIR", codeDir: "PAI_CODE_DIR" };

export function fromOpenPai(root: Field, source: Source): Translation {
  const list = root.get("taskRoles");
  if (!Array.isArray(list.value) || !list.given) list.error("must be a list of roles, as in OpenPAI's JSON job files.");
  root.report.throwErrors();
  const roles = list.items().map(roleOf);
  const names = roles.map(({ name }) => name);
  for (const [position, { name, field }] of roles.entries()) {
    if (names.indexOf(name) < position) field.error(`there is already a role named "${name}".`);
  }
  const jobName = root.get("jobName").required() ?? "";
  const { container, partition } = placementOf(root, Math.max(...roles.map(({ shmMiB }) => shmMiB ?? 0)));
  const storage = givenInput(source, storageInput, root)?.text();
  warnOfUnknownInputs(source, [storageInput], root);
  const job = {
    container,
    resources: { partition },
    retry: attemptsOf(root.get("retryCount")),
    roles: Object.fromEntries(
      roles.map(({ name, command, settings }) => [
        name,
        { ...settings, run: script(["source ./pai.sh", withHosts(command, names)]) },
      ]),
    ),
    env: {
      ...ownVariables(root.get("jobEnvs")),
      PAI_JOB_NAME: jobName,
      [storageInput]: storage,
      PAI_TASK_ROLE_LIST: names.join(),
      PAI_TASK_ROLE_COUNT: roles.length,
      PAI_JOB_TASK_COUNT: roles.reduce((sum, { settings }) => sum + settings.count, 0),
      ...Object.fromEntries(roles.flatMap(({ env }) => Object.entries(env))),
    },
    bootstrap: script([
      withInput("cat > pai.sh", variables.replace(/^# shellcheck.*\n/, "") + folderExports(root, storage)),
    ]),
  };
  const files = [codeOf(root.get("codeDir"), source)];
  root.warnOfRest();
  const name = nameFrom(jobName);
  return {
    from: `the OpenPAI job ${posix.basename(source.filename)}`,
    workflow: { name, files, jobs: { [name]: job } },
  };
}

function attemptsOf(field: Field): number | undefined {
  const retries = field.integer(-2);
  if (retries === -2) return field.error("restarting a job that has succeeded has no equivalent. Use muster schedule.");
  if (retries === -1) field.warn("retries without limit are now 100 attempts.");
  return retries === -1 ? 100 : retries ? retries + 1 : undefined;
}

function ownVariables(jobEnvs: Field): Env {
  const entries = [...jobEnvs.entries()].map(([name, field]) => {
    return [
      name,
      soundsSecret(name) && field.given ? secretReference(name.toLowerCase(), field) : field.marked(),
    ] as const;
  });
  return Object.fromEntries(entries);
}

/** These are shell text, since they may name other variables. */
function folderExports(root: Field, storage: string | undefined): string {
  const lines = Object.entries(folderVariables).flatMap(([key, variable]) => {
    const field = root.get(key);
    const path = field.text();
    if (path?.includes(storageInput) && !storage && key !== "codeDir") {
      field.warn(`$${storageInput} is now the run's folder. Give another place with -i ${storageInput}=PATH.`);
    }
    return path ? `export ${variable}=${doubleQuoted(path)}` : [];
  });
  return lines.join("\n");
}

/** OpenPAI gave each task a host name such as `worker-0`. */
function withHosts(command: Field, roles: string[]): string {
  const written = command.marked();
  const aliases = new RegExp(`(?<=[\\s,=@])(${roles.join("|")})-(\\d+)(?=[\\s,:]|$)`, "g");
  const replaced = written.replace(aliases, "$${PAI_HOST_IP_$1_$2}");
  if (replaced !== written)
    command.warn("names such as worker-0 are now those tasks' hosts. SSH to one reaches the node, not the container.");
  return replaced;
}
