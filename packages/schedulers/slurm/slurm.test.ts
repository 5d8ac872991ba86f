import { describe, expect, test } from "vitest";
import { componentsOf } from "./flags.ts";
import { slurm } from "./slurm.ts";

const accepted = (stdout, stderr = "") => slurm.readSubmit({ exitCode: 0, stdout, stderr });
const failed = (stderr, exitCode = 1) => slurm.readSubmit({ exitCode, stdout: "", stderr });
const rowOf = (line) => slurm.readQuery(line)[0];

describe("sbatch's reply", () => {
  test("gives the id from a line of its own, not from a site's banner", () => {
    expect(accepted("Welcome to Bison3\n--> checking host (login4)...OK\n4101\n")).toEqual({
      outcome: "accepted",
      id: "4101",
    });
  });

  test.each(["", "Welcome to Bison3\n", "2027\n4101\n"])("is unknown without exactly one id: %j", (stdout) => {
    expect(accepted(stdout).outcome).toBe("unknown");
  });

  test("keeps a warning that comes with an id", () => {
    const warning = 'sbatch: error: "SBATCH_EXCLUSIVE=true" -- invalid value, ignoring...';
    expect(accepted("4102\n", `${warning}\n`)).toEqual({ outcome: "accepted", id: "4102", warning });
  });

  test("keeps the cluster that it names", () => {
    expect(accepted("4103;east\n").id).toBe("4103;east");
  });

  const policy = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
  test.each([
    ["Socket timed out on send/recv operation", { outcome: "unknown" }],
    ["Unable to contact slurm controller (receive failure)", { outcome: "unknown" }],
    ["Unable to contact slurm controller (connect failure)", { outcome: "later" }],
    ["Munge encode failed", { outcome: "later" }],
    [`QOSMaxSubmitJobPerUserLimit\n${policy}`, { outcome: "later", limit: true }],
    [`AssocMaxSubmitJobLimit\n${policy}`, { outcome: "later", limit: true }],
    ["Resource temporarily unavailable", { outcome: "later", limit: true }],
    [policy, { outcome: "later", vague: true }],
    [`QOSMaxWallDurationPerJobLimit\n${policy}`, { outcome: "refused" }],
    ["Requested node configuration is not available", { outcome: "refused" }],
    ["Invalid account or account/partition combination specified", { outcome: "refused" }],
  ])("sorts the error %j", (text, outcome) => {
    const message = `sbatch: error: Batch job submission failed: ${text}`;
    expect(failed(message)).toEqual({ ...outcome, message });
  });

  test("is unknown when sbatch was killed", () => {
    expect(failed("", 137).outcome).toBe("unknown");
  });
});

describe("a row of the queue", () => {
  test.each([
    ["4110|CANCELLED by 1000|0:0", { state: "failed", reason: "cancelled" }],
    ["4131|OUT_OF_MEMORY|0:125", { state: "failed", reason: "out-of-memory" }],
    ["1_[N/A]|TIMEOUT|TimeLimit", { state: "failed", reason: "timeout" }],
    ["1_[N/A]|NODE_FAIL|NodeDown", { state: "failed", reason: "node-failure" }],
    ["1_[N/A]|PREEMPTED|None", { state: "failed", reason: "preempted" }],
    ["3|FAILED|3:0", { state: "failed", reason: "exit", exitCode: 3 }],
    ["4|FAILED|0:9", { state: "failed", reason: "exit", exitCode: 137 }],
    ["4116+1|COMPLETED|0:0", { state: "completed", id: "4116" }],
    ["1_[N/A]|COMPLETING|TimeLimit", { state: "running" }],
    ["1_[N/A]|PENDING|Priority", { state: "waiting", message: "Waiting in Slurm: Priority." }],
    ["1_[N/A]|PENDING|QOSMaxJobsPerUserLimit", { state: "waiting" }],
    ["1_[N/A]|PENDING|QOSMaxCpuPerJobLimit", { state: "hopeless" }],
    ["4133_[N/A]|PENDING|DependencyNeverSatisfied", { state: "hopeless" }],
    ["26_[N/A]|PENDING|PartitionNodeLimit", { state: "hopeless", message: expect.stringContaining("that many nodes") }],
  ])("%s", (line, row) => {
    expect(rowOf(`a|${line}`)).toMatchObject({ name: "a", positions: [0], ...row });
  });

  test("has no exit code when Slurm itself ended the job", () => {
    expect(rowOf("a|1|TIMEOUT|0:15")).not.toHaveProperty("exitCode");
  });

  test.each(["RD", "EXPEDITING", "OUT_OF_ME+"])("in the unknown state %s is alive, and names the state", (state) => {
    expect(rowOf(`a|4112_[N/A]|${state}|Reservation r1 | deleted`)).toMatchObject({
      state: "running",
      message: expect.stringContaining(state),
    });
  });

  test.each([
    ["4113_7", [7]],
    ["4113_[1%1]", [1]],
    ["4113_[3-5,9,20-30:5%2]", [3, 4, 5, 9, 20, 25, 30]],
    ["4113_[1,3,1...]", [1, 3]],
  ])("%s covers the positions %j", (id, positions) => {
    expect(rowOf(`a|${id}|PENDING|None`)).toMatchObject({ id: "4113", positions });
  });

  test("is left out when it is a step's", () => {
    const rows = slurm.readQuery("a|4115|TIMEOUT|0:0\nbatch|4115.batch|CANCELLED|0:15\na|4115_1.0|CANCELLED|0:10");
    expect(rows).toMatchObject([{ reason: "timeout" }]);
  });

  test("from accounting comes after the queue's, and cannot keep a forgotten job alive", () => {
    const rows = slurm.readQuery("a|4117_[N/A]|RUNNING|None\nold|4117|COMPLETED|0:0\nb|4118|RUNNING|0:0");
    expect(rows.map(({ name, state }) => `${name} ${state}`)).toEqual(["a running", "old completed"]);
  });
});

test.each([
  ["MaxArraySize            = 1001", 1001],
  ["MaxArraySize = 100001\nSchedulerParameters = defer,max_array_tasks=500", 500],
  ["MaxArraySize = 0", 1],
])("a batch under %j holds %i tasks", (config, tasks) => {
  expect(slurm.readLimits(config)).toBe(tasks);
});

describe("sbatch's flags", () => {
  test("cover every resource, in whole MiB and minutes", () => {
    const size = { nodes: 2, ranks: 8, ranksPerNode: 4, cpus: 3, gpus: 1, memoryMiB: 1536, timeSeconds: 61 };
    const queue = { partition: "p", account: "a", qos: "q", reservation: "r", flags: ["--exclusive"] };
    expect(componentsOf({ resources: { ...size, ...queue } })[0].join(" ")).toBe(
      "--nodes=2 --ntasks=8 --ntasks-per-node=4 --cpus-per-task=3 --gres=gpu:1 --mem=1536M --time=2 " +
        "--partition=p --account=a --qos=q --reservation=r --exclusive",
    );
  });

  test("leave to the site what the workflow does not ask for", () => {
    expect(componentsOf({ resources: { gpus: 0 } })).toEqual([[]]);
  });

  test("give each role its own size, or in an array the largest", () => {
    const roles = [
      { count: 1, resources: { memoryMiB: 1000 } },
      { count: 4, resources: { cpus: 2, gpus: 1 } },
    ];
    const batch = { job: { body: { roles } }, resources: { account: "a" } };
    expect(componentsOf({ ...batch, size: 1 }).map((flags) => flags.join(" "))).toEqual([
      "--ntasks=1 --cpus-per-task=1 --mem-per-cpu=1000M --account=a",
      "--ntasks=4 --cpus-per-task=2 --gpus-per-task=1 --account=a",
    ]);
    expect(componentsOf({ ...batch, size: 2 }).map((flags) => flags.join(" "))).toEqual([
      "--ntasks=5 --cpus-per-task=2 --gpus-per-task=1 --mem-per-cpu=500M --account=a",
    ]);
  });
});
