import { randomBytes } from "node:crypto";
import { postCheck } from "#core/api/checks";
import { InputError } from "#core/errors";
import { checkCommand } from "#schedulers/check/command";
import { onCluster } from "#schedulers/parts";
import { sendCommand } from "#services/commands";
import { planOf } from "#services/lifecycle";
import { siteOf } from "#services/sites";
import { route } from "../route.ts";

/** For all but the wait in the queue. */
const workSeconds = 300;

export const handler = route(postCheck, async ({ submission, cluster: name, waitSeconds }, stage) => {
  const plan = await planOf(stage, submission);
  const cluster = Object.values(plan.clusters).find((it) => it.name === name && !it.provision);
  if (!cluster) throw new InputError(`The workflow has no jobs on an existing cluster named ${name}.`);
  const command = checkCommand(plan, cluster, `muster-check-${randomBytes(6).toString("hex")}`, waitSeconds);
  const part = {
    site: await siteOf(stage, cluster),
    script: onCluster(command),
    environments: [submission.environment],
  };
  const comment = `ask check ${cluster.scheduler}`;
  return sendCommand(stage, { parts: [part], comment, timeoutSeconds: waitSeconds + workSeconds });
});
