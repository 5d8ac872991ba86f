import { randomUUID } from "node:crypto";
import { Stage } from "#services/stage";
import type { FunctionName, FunctionSpec } from "#topology/types";
import { account, region, settings } from "./settings.ts";
import { s3Tracer } from "./trace.ts";

export type Handler = (event: unknown, context: object) => Promise<unknown>;

/** Calls a function and waits for it. The event and the result pass through JSON, as on AWS. */
export type Invoke = (name: FunctionName, event: unknown) => Promise<unknown>;

const arnPrefix = `arn:aws:lambda:${region}:${account}:function:`;
export const maxPayloadBytes = 6 * 1024 * 1024;

export const arnOf = (name: FunctionName) => arnPrefix + name;
export const functionAt = (arn: string) => arn.slice(arnPrefix.length) as FunctionName;

const ownerConfig = (caller: FunctionName) => async (environment?: string) => ({
  ...(await (await import("./user-aws.ts")).userConfig(environment)),
  logger: s3Tracer(caller),
});

export const namedError = (name: string, message: string) => Object.assign(new Error(message), { name });

interface Host {
  functions: Record<FunctionName, FunctionSpec>;
  load(name: FunctionName): Promise<Handler>;
  clientConfig(caller: FunctionName, signal: AbortSignal): object;
  signal: AbortSignal;
}

export function createLambda({ functions, load, clientConfig, signal }: Host): Invoke {
  const sandboxes = new Map<FunctionName, { stage: Stage; life: AbortController }>();
  const timers = new Set<NodeJS.Timeout>();
  signal.addEventListener("abort", () => timers.forEach(clearTimeout));

  function sandboxOf(name: FunctionName) {
    const existing = sandboxes.get(name);
    if (existing && !existing.life.signal.aborted) return existing;
    const life = new AbortController();
    const stage = new Stage(settings, clientConfig(name, AbortSignal.any([signal, life.signal])), ownerConfig(name));
    sandboxes.set(name, { stage, life });
    return { stage, life };
  }

  return async (name, event) => {
    const spec = functions[name];
    if (!spec) throw namedError("Lambda.ResourceNotFoundException", `The topology has no function ${name}.`);
    const handler = await load(name);
    if (signal.aborted) return new Promise(() => {});
    const { stage, life } = sandboxOf(name);
    const { timeoutSeconds = 60 } = spec;
    const deadline = Date.now() + timeoutSeconds * 1000;
    const context = {
      stage,
      functionName: name,
      invokedFunctionArn: arnOf(name),
      awsRequestId: randomUUID(),
      getRemainingTimeInMillis: () => deadline - Date.now(),
    };
    const timedOut = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      // A handler cannot be stopped, only cut off. Others in the same sandbox time out in turn, and are repeated.
      life.abort();
      timedOut.reject(namedError("Sandbox.Timedout", `Task timed out after ${timeoutSeconds} seconds`));
    }, timeoutSeconds * 1000);
    timers.add(timer);
    try {
      const result = await Promise.race([handler(copy(event, "RequestTooLargeException"), context), timedOut.promise]);
      return copy(result, "Function.ResponseSizeTooLarge");
    } finally {
      clearTimeout(timer);
      timers.delete(timer);
    }
  };
}

function copy(payload: unknown, errorName: string): unknown {
  const text = JSON.stringify(payload ?? null);
  if (Buffer.byteLength(text) > maxPayloadBytes) throw namedError(errorName, "A function's payload is at most 6 MB.");
  return JSON.parse(text);
}
