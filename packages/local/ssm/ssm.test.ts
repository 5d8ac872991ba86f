import { existsSync, mkdirSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EventBridge } from "@aws-sdk/client-eventbridge";
import { SSM } from "@aws-sdk/client-ssm";
import { afterEach, expect, test, vi } from "vitest";
import { isAlive, until } from "#test/support/muster";
import { applicationOf, testStack } from "#test/support/stack";
import { settings, thisMachine } from "../settings.ts";

afterEach(() => vi.useRealTimers());

function agent(options = {}) {
  const stack = testStack(applicationOf(), options);
  const ssm = stack.stage.client(SSM);
  async function send(script, { InstanceId = thisMachine, seconds = 60, ...rest } = {}) {
    const Parameters = { parts: [script], executionTimeout: [`${seconds}`] };
    const sent = await ssm.sendCommand({
      DocumentName: settings.document,
      InstanceIds: [InstanceId],
      Parameters,
      ...rest,
    });
    const { CommandId } = sent.Command;
    const now = () => ssm.getCommandInvocation({ CommandId, InstanceId });
    const ended = () => until(() => now().then((it) => !["Pending", "InProgress"].includes(it.Status) && it));
    return { CommandId, now, ended };
  }
  return { stack, ssm, send };
}

test("a command gets a minimal environment, and its end is announced", async () => {
  vi.stubEnv("STARTING_SHELL", "leak");
  const events = [];
  const { send } = agent({ socketPath: "/the.sock", courier: (event) => events.push(event.detail.status) });
  const command = await send('echo "$MUSTER_SOCKET $MUSTER_AGENT [$STARTING_SHELL$MUSTER_SCRIPT] \\$&"; exit 3', {
    Comment: "hi",
  });
  expect(await command.ended()).toMatchObject({
    Status: "Failed",
    ResponseCode: 3,
    Comment: "hi",
    StandardOutputContent: "/the.sock user [] $&\n",
  });
  expect(events).toEqual(["InProgress", "Failed"]);
});

test("output is cut at 24,000 and 8,000 bytes", async () => {
  const result = await (await agent().send("seq 100000; seq 100000 >&2")).ended();
  expect([result.StandardOutputContent.length, result.StandardErrorContent.length]).toEqual([24_000, 8000]);
  expect(result.StandardOutputContent).toMatch(/^1\n2\n.*--output truncated--$/s);
});

test.each([
  ["InvalidInstanceId", "true", { InstanceId: "i-0123456789abcdef0" }],
  ["InvalidDocument", "true", { DocumentName: "AWS-RunShellScript" }],
  ["MaxDocumentSizeExceeded", "#".repeat(65_537), {}],
  ["InvalidParameters", "echo {{ssm:name}}", {}],
  ["ValidationException", "true", { Comment: "x".repeat(101) }],
])("a command is refused with %s", async (name, script, options) => {
  await expect(agent().send(script, options)).rejects.toMatchObject({ name });
});

test("five commands run at once, and a time limit frees a worker", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { send } = agent({ runner: () => new Promise(() => {}) });
  const commands = [];
  for (const seconds of [10, 60, 60, 60, 60, 60, 60]) commands.push(await send("", { seconds, TimeoutSeconds: 30 }));
  const details = () => Promise.all([0, 5, 6].map(async (index) => (await commands[index].now()).StatusDetails));
  expect(await details()).toEqual(["InProgress", "Pending", "Pending"]);
  await vi.advanceTimersByTimeAsync(31_000);
  expect(await details()).toEqual(["ExecutionTimedOut", "InProgress", "DeliveryTimedOut"]);
});

test("cancelling kills the command's whole process group", async () => {
  const { stack, ssm, send } = agent();
  const { CommandId, ended } = await send(`sleep 60 & ln -s $! ${stack.home}/pid; wait`);
  const pid = Number(await until(() => readlinkSync(join(stack.home, "pid"))));
  await ssm.cancelCommand({ CommandId });
  expect((await ended()).Status).toBe("Cancelled");
  await until(() => !isAlive(pid));
});

test("a command outlives the stack, and learns of its death from its input", async () => {
  const { stack, send } = agent();
  await send(`read -r; touch ${stack.home}/hung-up`);
  stack.kill();
  await until(() => existsSync(join(stack.home, "hung-up")));
});

test("an instance that goes offline loses its commands", async () => {
  const { stack, ssm, send } = agent();
  stack.instances.set("i-1", { id: "i-1", cwd: stack.home, env: {} });
  const online = async () =>
    (await ssm.describeInstanceInformation({ Filters: [{ Key: "InstanceIds", Values: ["i-1"] }] }))
      .InstanceInformationList;
  const command = await send("sleep 60", { InstanceId: "i-1" });
  expect(await online()).toMatchObject([{ InstanceId: "i-1", PingStatus: "Online" }]);
  stack.instances.delete("i-1");
  expect((await command.ended()).StatusDetails).toBe("Undeliverable");
  expect(await online()).toEqual([]);
});

test("a secret comes from its run's saved environment, until the run ends", async () => {
  const { stack, ssm } = agent();
  const environment = join(stack.home, "environments", "abc");
  mkdirSync(join(stack.home, "environments"));
  writeFileSync(environment, "A=1\0MUSTER_SECRET_SOLVER_LICENCE=a=b\nc\0");
  const Names = ["abc/solver-licence", "abc/a", "../environments/abc/solver-licence"].map(
    (it) => settings.secretPrefix + it,
  );
  expect(await ssm.getParameters({ Names })).toMatchObject({
    Parameters: [{ Value: "a=b\nc" }],
    InvalidParameters: Names.slice(1),
  });
  const announce = (state) =>
    stack.stage.client(EventBridge).putEvents({
      Entries: [{ Source: "muster", DetailType: "Run State Change", Detail: JSON.stringify({ state, environment }) }],
    });
  await announce("running");
  expect(existsSync(environment)).toBe(true);
  await announce("failed");
  await expect.poll(() => existsSync(environment), { timeout: 30_000 }).toBe(false);
  await expect(ssm.getParameter({ Name: Names[0] })).rejects.toMatchObject({ name: "ParameterNotFound" });
});
