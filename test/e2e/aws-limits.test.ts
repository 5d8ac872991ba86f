import { expect, test } from "vitest";
import { logger } from "#functions/handler";
import { application } from "#local/application";
import { runInBash } from "#local/runner";
import { ServiceError } from "#local/wire";
import { until } from "#test/support/muster";
import { servedStack } from "#test/support/served";

logger.setLogLevel("SILENT");

const burst = { provision: { count: 1, instance_type: "c7i.large" } };

function recording(calls, operation) {
  return (call, perform) => {
    if (call.operation === operation) calls.push(call.input);
    return perform();
  };
}

/** The `run` machine, with one of its states changed. */
function runMachineWith(name, change) {
  const definitions = structuredClone(application.definitions);
  change(definitions.run.States[name]);
  return definitions;
}

test("an execution whose history is filling up hands its run over, and no task runs twice", async () => {
  const definitions = runMachineWith("Has it ended?", ({ Choices }) => {
    Choices.find(({ Next }) => Next === "Hand over").NumericGreaterThanEquals = 2;
  });
  const started = [];
  const { place, api, ended, hasNodes } = await servedStack({
    definitions,
    intercept: recording(started, "StartExecution"),
  });
  const run = `echo $MUSTER_JOB$MUSTER_TASK_INDEX >> ${place.path("ran")}`;
  const jobs = { a: { run, sweep: 2 }, b: { run, needs: "a", sweep: 2 }, c: { run, needs: "b" } };
  const { id } = await api("POST", "/runs", { workflow: { clusters: { burst }, jobs } });

  expect((await ended(id)).state).toBe("succeeded");
  expect(place.read("ran").trim().split("\n").sort()).toEqual(["a0", "a1", "b0", "b1", "c0"]);
  const names = started.filter(({ stateMachineArn }) => stateMachineArn.endsWith("run")).map(({ name }) => name);
  expect(new Set(names).size).toBeGreaterThan(1);
  expect(hasNodes()).toBe(false);
});

test("nodes are released although the run's execution dies while its job runs", async () => {
  const definitions = runMachineWith("Has it ended?", ({ Choices }) => {
    Choices.unshift({ Variable: "$$.Execution.Name", StringEquals: "doomed", Next: "Failed" });
  });
  const { place, api, startExecution, hasNodes, tick } = await servedStack({ definitions });
  const workflow = { clusters: { burst }, jobs: { a: { run: `echo a >> ${place.path("ran")}` } } };
  expect((await (await startExecution("doomed", { workflow })).ended()).status).toBe("FAILED");

  await until(() => tick().then(async () => (await api("GET", "/runs")).runs[0].state === "succeeded"));
  expect([place.read("ran"), hasNodes()]).toEqual(["a\n", false]);
});

test("a command that SSM does not know yet is read again, and never sent again", async () => {
  const [sent, reads] = [[], new Map()];
  const intercept = (call, perform) => {
    if (call.operation !== "GetCommandInvocation") return recording(sent, "SendCommand")(call, perform);
    const { CommandId } = call.input;
    reads.set(CommandId, (reads.get(CommandId) ?? 0) + 1);
    if (reads.get(CommandId) <= 2) throw new ServiceError("InvocationDoesNotExist", "");
    return perform();
  };
  const { place, api, ended, clusters } = await servedStack({ intercept });
  const { id } = await api("POST", "/runs", { workflow: { clusters, jobs: { a: { run: "echo a >> ../ran" } } } });

  expect((await ended(id)).jobs.a).toMatchObject({ state: "succeeded", attempts: 1 });
  expect(place.read("ran")).toBe("a\n");
  expect(Math.max(...reads.values())).toBeGreaterThan(2);
  expect(sent.filter(({ Comment }) => Comment.startsWith("order"))).toHaveLength(1);
});

test("neither a job's time limit nor its exit code becomes a command's", async () => {
  const [sent, exitCodes] = [[], new Set()];
  const runner = async (command) => {
    const result = await runInBash(command);
    exitCodes.add(result.exitCode);
    return result;
  };
  const { api, ended, clusters } = await servedStack({ runner, intercept: recording(sent, "SendCommand") });
  const jobs = { a: { run: "exit 194", revert: "exit 194", resources: { time: "29d" } } };
  const { id } = await api("POST", "/runs", { workflow: { clusters, jobs } });

  expect((await ended(id)).jobs.a).toMatchObject({ reason: "exit", exitCode: 194 });
  expect(exitCodes).toContain(0);
  expect(exitCodes).not.toContain(194);
  expect(Math.max(...sent.map(({ Parameters }) => Number(Parameters.executionTimeout[0])))).toBeLessThan(172_800);
});
