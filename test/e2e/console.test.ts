import { expect, test } from "vitest";
import { isAlive, until } from "#test/support/muster";
import { servedStack } from "#test/support/served";

test("an execution started with a workflow and inputs is a run, and tells the bus how it goes", async () => {
  const events = [];
  const courier = (event, deliver) => {
    if (event.source === "muster") events.push([event["detail-type"], event.detail.job, event.detail.state]);
    deliver();
  };
  const { place, clusters, startExecution, api } = await servedStack({ courier });
  const workflow = { inputs: { who: "nobody" }, clusters, jobs: { greet: { run: 'echo "$who" > ../greeting' } } };
  const execution = await startExecution("from-the-console", { workflow, inputs: { who: "world" } });

  expect((await execution.ended()).status).toBe("SUCCEEDED");
  expect(place.read("greeting")).toBe("world\n");
  expect((await api("GET", "/runs")).runs).toMatchObject([
    { state: "succeeded", startedBy: "execution from-the-console" },
  ]);
  expect(events).toEqual([
    ["Run State Change", undefined, "running"],
    ["Job Ended", "greet", "succeeded"],
    ["Run State Change", undefined, "succeeded"],
  ]);
});

test("bad input fails the execution, with the CLI's message as its cause", async () => {
  const { place, startExecution, api } = await servedStack();
  const workflow = 'jobs:\n  mesh:\n    run: "true"\n    resources: { time: "4:00" }\n';
  place.write({ workflow });
  const failed = async (name, input) => (await startExecution(name, input)).ended();

  const { status, error, cause } = await failed("bad-time", { workflow });
  expect([status, error]).toEqual(["FAILED", "InputError"]);
  expect(cause).toMatch(/^workflow:4:\d+ {2}jobs.mesh.resources.time: "4:00" could mean/);
  expect((await place.run(["validate", "workflow"])).stderr).toContain(cause);

  expect((await failed("default", { Comment: "Insert your JSON here" })).cause).toMatch(/^The input must be \{ "work/);
  expect((await failed("nowhere", { workflow: "s3://muster-local/none.yaml" })).cause).toContain("muster-local");
  expect((await api("GET", "/runs")).runs).toEqual([]);
});

test("stopping an execution cancels its run, ends its jobs and releases its nodes", async () => {
  const { place, startExecution, api, ended, hasNodes } = await servedStack();
  const [pidFile, reverted] = [place.path("pid"), place.path("reverted")];
  const workflow = {
    clusters: { burst: { provision: { count: 1, instance_type: "c7i.large" } } },
    jobs: { wait: { run: `echo $$ > ${pidFile}; exec sleep 600`, revert: `touch ${reverted}` } },
  };
  const execution = await startExecution("to-be-stopped", { workflow });
  const pid = await until(() => Number(place.read("pid")));
  await execution.stop();

  const { runs } = await api("GET", "/runs");
  expect(await ended(runs[0].id)).toMatchObject({ state: "cancelled", message: "Its execution was stopped." });
  expect([isAlive(pid), place.exists("reverted"), hasNodes()]).toEqual([false, true, false]);
});
