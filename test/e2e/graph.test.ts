import { afterAll, describe, expect, test } from "vitest";
import { Scratch } from "#test/support/muster";

const s = new Scratch();
afterAll(() => s.dispose());

let count = 0;
async function run(workflow, args = [], options = {}) {
  const file = `w${count++}.yaml`;
  s.write({ [file]: workflow });
  const { code, json } = await s.run(["run", file, "--json", ...args], options);
  const states = Object.fromEntries(Object.entries(json.jobs).map(([name, job]) => [name, job.state]));
  return { code, states, ...json, read: (path) => s.read(json.clusters.local.workdir, path) };
}

describe.concurrent("a graph on this machine", () => {
  test("a sweep, its partners and a join each run once, in order, with values as they were written", async () => {
    const { code, read, jobs } = await run(`
inputs: { unit: 007 }
jobs:
  make:
    sweep: { angle: [0, 2.50, 5] }
    dir: angle-\${{ sweep.angle }}
    run: echo "$MUSTER_TASK_INDEX/$MUSTER_TASK_COUNT $angle $unit" >> made
    outputs: [made]
  copy:
    each: make
    dir: angle-\${{ sweep.angle }}
    run: cat made >> copied
  join:
    needs: [copy]
    run: cat angle-*/copied | sort >> result
`);
    expect(code).toBe(0);
    expect(read("result")).toBe("0/3 0 007\n1/3 2.50 007\n2/3 5 007\n");
    expect(jobs.make).toMatchObject({ attempts: 1, tasks: { succeeded: 3 } });
  });

  test("a long chain runs in order", async () => {
    const steps = Array.from({ length: 40 }, (_, n) => n);
    const job = (n) => `  j${n}: { run: echo ${n} >> order, needs: [${n ? `j${n - 1}` : ""}] }\n`;
    const { read } = await run(`jobs:\n${steps.map(job).join("")}`);
    expect(read("order")).toBe(steps.map((n) => `${n}\n`).join(""));
  });

  test("a failure skips its dependants, lets other branches finish and runs the jobs meant for it", async () => {
    const { code, state, states, jobs, read } = await run(`
jobs:
  bad: { run: "echo boom >&2; exit 3" }
  child: { needs: [bad], run: "true" }
  grandchild: { needs: [child], run: "true" }
  other: { run: "true" }
  report: { needs: [grandchild], when: failure, run: echo "$MUSTER_FAILED_JOBS" > failed }
  unneeded: { needs: [other], when: failure, run: "true" }
  tidy: { when: always, run: "true" }
`);
    expect([code, state]).toEqual([1, "failed"]);
    expect(states).toEqual({
      bad: "failed",
      child: "skipped",
      grandchild: "skipped",
      other: "succeeded",
      report: "succeeded",
      unneeded: "skipped",
      tidy: "succeeded",
    });
    expect(jobs.bad).toMatchObject({ reason: "exit", exitCode: 3, attempts: 1, logTail: "boom\n" });
    expect(jobs.child.attempts).toBe(0);
    expect(read("failed")).toBe("bad\n");
  });

  test("only the partner of a failed task is skipped", async () => {
    const { jobs } = await run(`
jobs:
  first: { sweep: 4, run: "[ $MUSTER_TASK_INDEX != 2 ]" }
  second: { each: first, run: "true" }
`);
    expect(jobs.first).toMatchObject({ failedTask: 2, tasks: { succeeded: 3, failed: 1 } });
    expect(jobs.second.tasks).toEqual({ succeeded: 3, skipped: 1 });
  });

  test("on_failure: cancel stops the rest, but not the jobs meant for failures", async () => {
    const { state, states, read } = await run(`
on_failure: cancel
jobs:
  bad: { run: exit 1 }
  slow: { run: sleep 600 }
  after: { needs: [bad], run: "true" }
  report: { when: failure, run: echo "$MUSTER_FAILED_JOBS" > failed }
`);
    expect([state, read("failed")]).toEqual(["failed", "bad\n"]);
    expect(states).toEqual({ bad: "failed", slow: "cancelled", after: "skipped", report: "succeeded" });
  });

  test("a retry runs only the failed task again, in the folder as it was left", async () => {
    const { code, jobs, read } = await run(`
jobs:
  flaky:
    sweep: 3
    retry: 3
    run: |
      echo $MUSTER_ATTEMPT >> attempts-$MUSTER_TASK_INDEX
      [ $MUSTER_TASK_INDEX != 1 ] || [ $MUSTER_ATTEMPT = 3 ]
`);
    expect([code, jobs.flaky.attempts]).toEqual([0, 3]);
    expect([0, 1, 2].map((n) => read(`attempts-${n}`))).toEqual(["1\n", "1\n2\n3\n", "1\n"]);
  });

  test("a job that saves its work and exits 0 at its time limit has timed out, and goes on from there", async () => {
    const { code, jobs } = await run(`
jobs:
  long:
    resources: { time: 1s }
    retry: { attempts: 2, on: [timeout] }
    run: |
      [ ! -e checkpoint ] || exit 0
      trap 'touch checkpoint; exit 0' TERM
      sleep 600 & wait
  stuck: { resources: { time: 1s }, run: sleep 600 }
`);
    expect(code).toBe(1);
    expect(jobs.long).toMatchObject({ state: "succeeded", attempts: 2 });
    expect(jobs.stuck).toMatchObject({ state: "failed", reason: "timeout" });
  });

  test("an output must appear, may appear late, and a failed attempt's leftover does not count", async () => {
    const { jobs } = await run(`
clusters: { local: {}, second: {}, third: {} }
jobs:
  absent: { cluster: local, run: "true", outputs: ["*.csv"] }
  late: { cluster: second, run: "(sleep 1; touch 'late file') &", outputs: [late file] }
  stale: { cluster: third, retry: 2, run: "[ -e half ] || { touch half; exit 1; }", outputs: [half] }
`);
    expect(jobs.absent).toMatchObject({ reason: "missing-output", message: expect.stringContaining("*.csv") });
    expect(jobs.late.state).toBe("succeeded");
    expect(jobs.stale).toMatchObject({ reason: "missing-output", attempts: 2 });
  });

  test("max_parallel holds", async () => {
    const { code } = await run(`
jobs:
  alone: { sweep: 6, max_parallel: 1, run: mkdir busy && sleep 0.05 && rmdir busy }
`);
    expect(code).toBe(0);
  });

  test("a job that no node could hold is refused at once", async () => {
    const { jobs } = await run("jobs: { huge: { resources: { cpus: 9999 }, run: 'true' } }");
    expect(jobs.huge).toMatchObject({ reason: "refused", message: expect.stringContaining("9,999 CPUs") });
  });

  test("a job that kills its own shell takes nothing else with it", async () => {
    const { jobs } = await run("jobs: { a: { sweep: 3, run: '[ $MUSTER_TASK_INDEX != 0 ] || kill -9 $$' } }");
    expect(jobs.a).toMatchObject({ reason: "exit", exitCode: 137, tasks: { failed: 1, succeeded: 2 } });
  });

  test("a job starts in a fresh shell, with nothing of the worker's in it", async () => {
    const probe = "echo $((BASHPID - $$)) $- ${ledger-none} $(declare -F) $(trap) > shell";
    const { read } = await run(JSON.stringify({ jobs: { a: { run: `ls /proc/$$/fd > open; ${probe}` } } }));
    expect([read("shell"), read("open")]).toEqual(["0 ehB none\n", "0\n1\n2\n255\n"]);
  });

  test("bootstrap comes before the first job, and revert after the last, whatever the outcome", async () => {
    const { read } = await run(`
jobs:
  a: { bootstrap: echo up a >> log, revert: echo down a >> log, run: echo a >> log }
  b: { needs: [a], bootstrap: echo up b >> log, revert: echo down b >> log, run: exit 1 }
`);
    expect(read("log")).toBe("up a\nup b\na\ndown b\ndown a\n");
  });

  test("a bootstrap that fails is the cause, and is still reverted", async () => {
    const { jobs, read } = await run(
      "jobs: { a: { bootstrap: 'echo no licence; exit 4', revert: echo done > r, run: 'true' } }",
    );
    expect(jobs.a).toMatchObject({
      state: "failed",
      reason: "bootstrap",
      message: expect.stringContaining("no licence"),
    });
    expect(read("r")).toBe("done\n");
  });

  test("a base_dir with a variable that the cluster lacks is the cause", async () => {
    const { jobs } = await run("clusters: { local: { base_dir: $NO_SUCH_PLACE/runs } }\njobs: { a: { run: 'true' } }");
    expect(jobs.a).toMatchObject({ state: "failed", message: expect.stringContaining("NO_SUCH_PLACE") });
  });

  test("each run sees the environment of its own shell, without its secrets", async () => {
    const workflow = 'jobs: { a: { run: "echo $COLOUR ${MUSTER_SECRET_KEY-none} > seen" } }';
    const runs = ["red", "blue"].map((COLOUR) => run(workflow, [], { env: { COLOUR, MUSTER_SECRET_KEY: "k" } }));
    expect((await Promise.all(runs)).map(({ read }) => read("seen"))).toEqual(["red none\n", "blue none\n"]);
  });
});
