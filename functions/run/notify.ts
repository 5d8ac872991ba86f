import pMap from "p-map";
import pRetry from "p-retry";
import { z } from "zod";
import type { RunView } from "#core/api/views";
import { InputError } from "#core/errors";
import { noticeFor } from "#core/notice";
import type { Value } from "#core/plan";
import { runView } from "#core/run/view";
import { loadRun } from "#services/runs";
import { readSecret } from "#services/secrets";
import type { Stage } from "#services/stage";
import { getRow, putRow, rowAt } from "#services/table";
import { sendToWeb } from "#services/web";
import { step } from "../handler.ts";

/** The run has ended, or the teardown of `cluster` keeps failing. */
const News = z.object({ detail: z.object({ runId: z.string(), generation: z.int(), cluster: z.string().optional() }) });

/** A webhook's path is its password, so no message names more than its host. */
async function post(stage: Stage, url: URL, view: RunView, cluster?: string): Promise<void> {
  const body = JSON.stringify(noticeFor(url, view, cluster));
  const headers = { "content-type": "application/json" };
  const reply = await sendToWeb(stage, url.href, { method: "POST", headers, body, silenceSeconds: 10 });
  const status = reply.destroy().statusCode ?? 0;
  if (status < 300) return;
  throw new (status === 429 || status >= 500 ? Error : InputError)(`The webhook at ${url.host} answered ${status}.`);
}

async function addressOf(stage: Stage, webhook: Value, environment: string | undefined): Promise<URL> {
  if (typeof webhook === "string") return new URL(webhook);
  const text = (await readSecret(stage, environment, webhook.secret)).trim();
  if (!URL.canParse(text)) throw new InputError(`The secret ${webhook.secret} holds no URL to notify.`);
  return new URL(text);
}

/** Calls a run's webhooks. Each is marked once it has answered, so a repeated event calls only the others. */
export const handler = step(News, async ({ detail: { runId, generation, cluster } }, stage) => {
  const snapshot = await loadRun(stage, runId);
  if (snapshot.run.generation !== generation) return;
  const view = runView(snapshot);

  const notify = async (webhook: Value, number: number) => {
    const mark = rowAt(stage, `notices#${runId}`, [generation, number, cluster ?? []].flat().join(" "));
    if (await getRow(stage, mark)) return;
    const url = await addressOf(stage, webhook, snapshot.run.environment);
    const shouldRetry = ({ error }: { error: Error }) => !(error instanceof InputError);
    await pRetry(() => post(stage, url, view, cluster), { retries: 3, shouldRetry });
    await putRow(stage, mark);
  };
  await pMap(snapshot.plan.notify, notify, { stopOnError: false }).catch(({ errors }: AggregateError) => {
    throw new Error(`Run ${runId} could not notify. ${errors.map(({ message }) => message).join(" ")}`);
  });
});
