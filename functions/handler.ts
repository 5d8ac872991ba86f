import { Logger } from "@aws-lambda-powertools/logger";
import middy from "@middy/core";
import type { Context } from "aws-lambda";
import type { z } from "zod";
import { Settings, Stage } from "#services/stage";

/** Whoever hosts a handler may bring its stage. Lambda brings none, so there it comes from the environment. */
export type StageContext = Context & { stage?: Stage };

export const logger = new Logger({ serviceName: "muster" });

let deployed: Stage | undefined;

function stageOf(context: StageContext): Stage {
  if (context.stage) return context.stage;
  deployed ??= new Stage(Settings.parse(JSON.parse(process.env.MUSTER_SETTINGS ?? "{}")));
  return deployed;
}

/** Events carry task tokens and users' workflows, so only these ids are logged. */
function idsOf(event: Record<string, unknown>, context: Context) {
  const { runId, chore, commandId, routeKey }: Record<string, unknown> = { ...event, ...Object(event.input) };
  return { function: context.functionName, request: context.awsRequestId, runId, chore, commandId, routeKey };
}

/** A Lambda handler that checks its event and logs its outcome. Every one must be safe to repeat. */
export function step<Input extends z.ZodType, Output>(
  input: Input,
  work: (input: z.output<Input>, stage: Stage) => Promise<Output>,
) {
  return middy<Record<string, unknown>, Output, Error, StageContext>({ timeoutEarlyInMillis: 0 })
    .after(({ event, context }) => logger.info("Done", idsOf(event, context)))
    .onError(({ event, context, error }) => logger.error("Failed", { ...idsOf(event, context), error }))
    .handler((event, context) => work(input.parse(event), stageOf(context)));
}
