import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { sh } from "../shell-text.ts";
import { pbs } from "./pbs.ts";
import { torque } from "./torque.ts";

const adapters = { pbs, torque };

test.each([
  ["pbs", "F|0", { state: "completed" }],
  ["pbs", "F|3", { reason: "exit", exitCode: 3 }],
  ["pbs", "F|265", { reason: "exit", exitCode: 137 }],
  ["pbs", "F|", { reason: "cancelled" }],
  ["pbs", "F|-29", { reason: "timeout" }],
  ["pbs", "F|-27", { reason: "out-of-memory" }],
  ["pbs", "F|-11", { reason: "node-failure" }],
  ["torque", "C|-11", { reason: "timeout" }],
  ["torque", "C|-10", { reason: "out-of-memory" }],
  ["pbs", "Q||Not Running: Insufficient amount of resource: ncpus", { state: "waiting" }],
  ["pbs", "Q||Can Never Run: Insufficient amount of resource: ngpus", { state: "hopeless" }],
  ["pbs", "Z|", { state: "running", message: "PBS reports the state Z." }],
])("%s reads the state and status %s", (name, text, row) => {
  expect(adapters[name].readQuery(`a|7.head|${text}`)).toMatchObject([{ name: "a", positions: [0], ...row }]);
});

test("an array's own row, a shortened id and an ending that PBS has forgotten say nothing", () => {
  expect(pbs.readQuery("a|7[].head|F|0\na|4111.pbs-head-0*|F|0\na|7[1].head|X|")).toEqual([]);
});

test("only Torque numbers the names of an array's tasks", () => {
  expect(torque.readQuery("a-2-2|7[2].head|R|")).toMatchObject([{ name: "a-2", id: "7[].head", positions: [2] }]);
  expect(pbs.readQuery("a-2|7[2].head|R|")).toMatchObject([{ name: "a-2" }]);
});

test.each([
  ["qsub: would exceed complex's per-user limit", { outcome: "later", limit: true }],
  ["qsub: submit error (Maximum number of jobs already in queue for user)", { outcome: "later", limit: true }],
  ["qsub: End of File", { outcome: "unknown" }],
  ["qsub: Job violates queue and/or server resource limits", { outcome: "refused" }],
])("qsub's error %j is sorted", (stderr, outcome) => {
  expect(pbs.readSubmit({ exitCode: 1, stdout: "", stderr })).toMatchObject(outcome);
});

test.each([35, 153])("qstat's exit code %i about one job hides no other", (exitCode) => {
  const reply =
    'Job Id: 7.head\n    Job_Name = fol\n\tded\n    Variable_List = "seed":005,\n\tx=1\n    job_state = R\n';
  const fakes = sh`qselect() { echo 7.head 8.head; }; qstat() { printf %s ${reply}; return ${exitCode}; }`;
  const stdout = execFileSync("bash", ["-c", `${fakes}\n${pbs.query([], [])}`], { encoding: "utf8" });
  expect(pbs.readQuery(stdout)).toEqual([{ name: "folded", id: "7.head", positions: [0], state: "running" }]);
});

test.each([
  ["pbs", "-l select=2:ncpus=8:mpiprocs=4:ompthreads=2:ngpus=1:mem=1536mb -l place=scatter -q gpu -J 0-9%2 -r y"],
  ["torque", "-l nodes=2:ppn=8:gpus=1 -l mem=3072mb -q gpu -t 0-9%2 -r n"],
])("%s spells a size in its own way", (name, flags) => {
  const resources = { nodes: 2, ranks: 8, cpus: 2, gpus: 1, memoryMiB: 1536, timeSeconds: 90_061, partition: "gpu" };
  const command = adapters[name].submit({ name: "a", size: 10, throttle: 2, resources, workdir: "/" });
  const fakes = 'qsub() { cat >/dev/null; echo "$*"; }; mkdir() { :; }';
  const stdout = execFileSync("bash", ["-c", `${fakes}\n${command}`], { encoding: "utf8" });
  expect(stdout).toContain(`-l walltime=25:01:01 ${flags} -N a`);
});
