import { SFN } from "@aws-sdk/client-sfn";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { applicationOf, testStack } from "#test/support/stack";
import { arnOf } from "../lambda.ts";
import { settings } from "../settings.ts";

beforeEach(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"] }));
afterEach(() => vi.useRealTimers());

const call = { Type: "Task", Resource: arnOf("test/work"), TimeoutSeconds: 900 };
const waitForToken = {
  Type: "Task",
  Resource: "arn:aws:states:::lambda:invoke.waitForTaskToken",
  Parameters: {
    FunctionName: arnOf("test/work"),
    Payload: { "token.$": "$$.Task.Token", "name.$": "$$.Execution.Name" },
  },
  TimeoutSecondsPath: "$.seconds",
};

function machineOf(States, work = async (event) => event, options = {}) {
  const handlers = { "test/work": vi.fn(work) };
  const definitions = { run: { StartAt: Object.keys(States)[0], States } };
  const stack = testStack(applicationOf({ handlers, definitions }), options);
  const sfn = stack.stage.client(SFN);
  const start = async (input = {}, name = "first") => {
    const stateMachineArn = `${settings.machinePrefix}run`;
    const { executionArn } = await sfn.startExecution({ stateMachineArn, name, input: JSON.stringify(input) });
    const after = async (seconds) => {
      await vi.advanceTimersByTimeAsync(seconds * 1000);
      return sfn.describeExecution({ executionArn });
    };
    return { executionArn, after };
  };
  return { stack, sfn, start, work: handlers["test/work"] };
}

test("a name is reused only by the same input, and only while it runs", async () => {
  const { start } = machineOf({ Rest: { Type: "Wait", Seconds: 10, End: true } });
  const first = await start({ a: 1 });
  expect((await start({ a: 1 })).executionArn).toBe(first.executionArn);
  await expect(start({ a: 2 })).rejects.toMatchObject({ name: "ExecutionAlreadyExists" });
  expect(await first.after(10)).toMatchObject({ status: "SUCCEEDED", output: '{"a":1}' });
  await expect(start({ a: 1 })).rejects.toMatchObject({ name: "ExecutionAlreadyExists" });
  for (const name of ["a b", "a/b", "x".repeat(81)]) {
    await expect(start({}, name)).rejects.toMatchObject({ name: "InvalidName" });
  }
});

test("a token works once, and one that timed out gives way to a new one", async () => {
  const Retry = [{ ErrorEquals: ["States.Timeout"], IntervalSeconds: 5 }];
  const { sfn, start, work } = machineOf({ Await: { ...waitForToken, Retry, End: true } });
  const answer = (index) => sfn.sendTaskSuccess({ taskToken: work.mock.calls[index][0].token, output: '"woken"' });
  const { after } = await start({ seconds: 3600 });
  await after(3601);
  await expect(answer(0)).rejects.toMatchObject({ name: "TaskTimedOut" });
  await after(5);
  await answer(1);
  expect(await after(0)).toMatchObject({ status: "SUCCEEDED", output: '"woken"' });
  expect(work.mock.calls[1][0].name).toBe("first");
  await expect(answer(1)).rejects.toMatchObject({ name: "TaskTimedOut" });
  await expect(sfn.sendTaskSuccess({ taskToken: "x", output: "1" })).rejects.toMatchObject({ name: "InvalidToken" });
});

test("a function's error is the execution's, with its message in the cause", async () => {
  const { start } = machineOf({ Work: { ...call, End: true } }, () => Promise.reject(new RangeError("too far")));
  const { status, error, cause } = await (await start()).after(0);
  expect([status, error, JSON.parse(cause).errorMessage]).toEqual(["FAILED", "RangeError", "too far"]);
});

test("a function that passes its time limit fails, and can do nothing more", async () => {
  const late = async (_event, { stage }) => {
    await new Promise((resolve) => setTimeout(resolve, 70_000));
    await stage.client(SFN).startExecution({ stateMachineArn: `${settings.machinePrefix}run`, name: "second" });
  };
  const { start, work } = machineOf({ Work: { ...call, End: true } }, late);
  expect(await (await start()).after(100)).toMatchObject({ status: "FAILED", error: "Sandbox.Timedout" });
  expect(work).toHaveBeenCalledTimes(1);
});

test("data over 256 KiB fails the execution, whatever it catches", async () => {
  const Catch = [{ ErrorEquals: ["States.ALL"], Next: "Done" }];
  const states = { Work: { ...call, Catch, Next: "Done" }, Done: { Type: "Succeed" } };
  const { start } = machineOf(states, async () => "é".repeat(128 * 1024));
  expect(await (await start()).after(0)).toMatchObject({ status: "FAILED", error: "States.DataLimitExceeded" });
  await expect(start("x".repeat(256 * 1024), "big")).rejects.toMatchObject({ name: "ValidationException" });
});

test("a loop of tasks ends at 25,000 history events", async () => {
  const { stack, start, work } = machineOf({ Work: { ...call, Next: "Work" } });
  const { status, cause } = await (await start()).after(0);
  expect([status, cause]).toEqual(["FAILED", expect.stringContaining("25000")]);
  expect(work.mock.calls.length).toBeCloseTo(5000, -1);
  expect(stack.counters.transitions).toBeCloseTo(5000, -1);
});

test("a stopped execution makes no more retries, and says that it was aborted", async () => {
  const statuses = [];
  const courier = (event) => statuses.push(event.detail.status);
  const states = { Work: { ...call, Retry: [{ ErrorEquals: ["States.ALL"], IntervalSeconds: 30 }], End: true } };
  const { sfn, start, work } = machineOf(states, () => Promise.reject(new Error("no")), { courier });
  const { executionArn, after } = await start();
  await after(1);
  await sfn.stopExecution({ executionArn, cause: "enough" });
  expect(await after(600)).toMatchObject({ status: "ABORTED", cause: "enough" });
  expect(work).toHaveBeenCalledTimes(1);
  expect(statuses).toEqual(["RUNNING", "ABORTED"]);
});

test("a killed stack leaves no timer, and its restart knows no execution", async () => {
  const { stack, start } = machineOf({ Await: { ...waitForToken, End: true } });
  const { executionArn, after } = await start({ seconds: 3600 });
  await after(1);
  stack.kill();
  await vi.advanceTimersByTimeAsync(0);
  expect(vi.getTimerCount()).toBe(0);
  const { sfn } = machineOf({ Done: { Type: "Succeed" } }, undefined, { home: stack.home, level: stack.level });
  await expect(sfn.describeExecution({ executionArn })).rejects.toMatchObject({ name: "ExecutionDoesNotExist" });
});
