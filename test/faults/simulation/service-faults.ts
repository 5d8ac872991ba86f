import type { Courier } from "#local/bus";
import type { Interceptor } from "#local/clients";
import type { Runner } from "#local/runner";
import { ServiceError, type WireReply } from "#local/wire";
import { minute, second, sleep } from "./clock.ts";
import type { Faults } from "./faults.ts";

const never = () => new Promise<never>(() => {});
const reset = () => Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });

/** A delay also reorders. */
export const faultyCourier =
  (faults: Faults): Courier =>
  (event, deliver) => {
    const about = event["detail-type"];
    if (faults.strikes("event dropped", about)) return;
    const late = () => faults.dice.scale(100, 3 * minute);
    setTimeout(deliver, faults.strikes("event delayed", about) ? late() : 20);
    if (faults.strikes("event repeated", about)) setTimeout(deliver, late());
  };

/** A read that AWS may answer from an old copy gets an earlier answer to the same question. */
function staleReads(faults: Faults): Interceptor {
  const answers = new Map<string, { at: number; reply: WireReply }[]>();
  return async ({ operation, input }, perform) => {
    const mayLag = /^(Query|GetItem|DescribeInstances|DescribeExecution|GetCommandInvocation)$/.test(operation);
    if (!mayLag || input.ConsistentRead || !faults.rates.has("stale read")) return perform();
    const question = JSON.stringify(input);
    const earlier = (answers.get(question) ?? []).filter(({ at }) => Date.now() - at < 90 * second);
    if (earlier.length > 0 && faults.strikes("stale read", operation)) return faults.dice.pick(earlier).reply;
    const reply = await perform();
    answers.set(question, [...earlier, { at: Date.now(), reply }]);
    return reply;
  };
}

/** `away` has, by service or operation, when it comes back. */
export function faultyNetwork(faults: Faults, away: Map<string, number>, killStack: () => void): Interceptor {
  const { dice } = faults;
  const read = staleReads(faults);
  const visibleAt = new Map<string, number>();
  let launchesHiddenUntil = 0;

  return async (call, perform) => {
    const { caller, service, operation, input } = call;
    const strikes = (kind) => faults.strikes(kind, `${caller} ${operation}`);
    await sleep(strikes("call is slow") ? dice.scale(200, 20 * second) : dice.between(1, 12));
    if (Date.now() < away.get(service)) throw new ServiceError("ServiceUnavailable", "Try again.", 503);
    if (strikes("call throttled")) throw new ServiceError("ThrottlingException", "Rate exceeded");
    if (strikes("call fails before its effect")) throw new ServiceError("InternalFailure", "Try again.", 500);
    if (strikes("call lands after its caller gave up")) {
      sleep(dice.scale(50, 30 * second)).then(perform);
      throw reset();
    }
    if (operation === "GetCommandInvocation") {
      const isNew = !visibleAt.has(input.CommandId);
      if (isNew) visibleAt.set(input.CommandId, strikes("command hidden at first") ? Date.now() + 3 * second : 0);
      if (Date.now() < visibleAt.get(input.CommandId)) throw new ServiceError("InvocationDoesNotExist", "Not yet.");
    }
    if (operation === "RunInstances" && strikes("no capacity"))
      throw new ServiceError("InsufficientInstanceCapacity", "None left.", 500);
    if (operation === "DescribeInstances" && Date.now() < launchesHiddenUntil)
      return { status: 200, body: "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>" };

    const reply = await read(call, perform);
    if (operation === "RunInstances" && (Date.now() < launchesHiddenUntil || strikes("launch replies lost"))) {
      if (Date.now() >= launchesHiddenUntil) launchesHiddenUntil = Date.now() + dice.pick([2, 30, 280]) * second;
      throw reset();
    }
    if (strikes("call fails after its effect")) throw reset();
    if (strikes("function dies")) return never();
    if (!/^(Get|Query|Describe|List|Head)/.test(operation) && strikes("stack killed at a write")) killStack();
    return reply;
  };
}

export function faultyAgent(faults: Faults, run: Runner): Runner {
  return async (command) => {
    const { dice } = faults;
    const strikes = (kind) => faults.strikes(kind, command.env.SSM_COMMAND_ID);
    if (strikes("command runs twice")) {
      // Nobody reads the second one, and it is not cancelled with the first.
      const hangUp = new AbortController();
      const delay = dice.scale(1, 5 * minute);
      sleep(delay).then(() => run({ ...command, signal: new AbortController().signal, hangUp: hangUp.signal }));
      sleep(delay + minute).then(() => hangUp.abort());
    }
    await sleep(strikes("command starts late") ? dice.scale(second, 2 * minute) : 30);
    if (command.signal.aborted) return never();
    const result = await run(command);
    if (strikes("command times out after it ran")) return { ...result, exitCode: 137 };
    if (!strikes("command output cut")) return result;
    return { ...result, stdout: result.stdout.slice(0, dice.between(0, result.stdout.length)) };
  };
}
