import { randomBytes } from "node:crypto";
import { postCheck } from "#core/api/checks";
import { InputError } from "#core/errors";
import { checkCommand } from "#schedulers/check/command";
import { onCluster } from "#schedulers/parts";
import { sendErrand } from "#services/errands";
import { planOf } from "#services/lifecycle";
import { siteOf } from "#services/sites";
import { route } from "../route.ts";

/** For all but the wait in the queue. */
const workSeconds = 300;

export const handler = route(postCheck, async ({ submission, cluster: name, waitSeconds }, stage) => {
  const plan = await planOf(stage, submission);
  const cluster = Object.values(plan.clusters).find((it) => it.name === name && !it.provision);
  if (!cluster) throw new InputError(`The workflow has no jobs on an existing cluster named ${name}.`);
  const id = `muster-check-${randomBytes(6).toString("hex")}`;
  const { environment } = submission;
  const script = onCluster(checkCommand(plan, cluster, id, waitSeconds));
  const errand = { site: await siteOf(stage, cluster), script, environment, timeoutSeconds: waitSeconds + workSeconds };
  return sendErrand(stage, { id, environment }, errand, { scheduler: cluster.scheduler });
});
