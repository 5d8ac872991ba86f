import { describe, expect, test } from "vitest";
import { oneJob, planOf, refusal } from "#test/support/workflow";

const roles = { worker: { run: "x", count: 2 } };
const ckan = { url: "https://data.example.edu", dataset: "d", token: { secret: "t" } };

test.each([
  [{ run: "x", script: "s" }, 'script: cannot go with "run"'],
  [{ run: "x", roles }, 'roles: cannot go with "run"'],
  [{ args: ["x"] }, 'args: goes with "script"'],
  [{ roles, mpi: true }, "mpi: cannot go with roles"],
  [{ roles, resources: { nodes: 2 } }, "nodes: cannot go with roles"],
  [{ roles: { w: { run: "x", min_succeeded: 2 } } }, "2 is more than count"],
  [{ roles: { "a-b": { run: "x" } } }, "cannot name a variable"],
  [{ resources: { nodes: 4, ranks: 2 } }, "2 ranks cannot fill 4 nodes"],
  [{ resources: { nodes: 2, ranks: 32, ranks_per_node: 8 } }, "take 4 nodes, not 2"],
  [{ resources: { flags: ["--x\n--y"] } }, "must be one line"],
  [{ resources: { account: "${{ sweep.n }}" }, sweep: { n: [1] } }, "works only in a job's dir"],
  [{ cpus: 2 }, 'Put cpus under "resources"'],
  [{ retry: 0 }, "must be at least 1"],
  [{ retry: { attempts: 2, memory: "8G" } }, "needs resources.memory"],
  [{ retry: { attempts: 2, time: "1h" }, resources: { time: "2h" } }, "below the job's own 2h"],
  [{ retry: { attempts: 2, on: ["timeot"] } }, 'Did you mean "timeout"?'],
  [{ cluster: "locale" }, 'Did you mean "local"?'],
  [{ env: { MUSTER_JOB: "x" } }, "belongs to Muster"],
  [{ env: { n: "x" }, sweep: { n: [1] } }, "both in env and a sweep value"],
  [{ env: { A: "${{ env.B }}" } }, "write ${{ inputs.NAME }}"],
  [{ dir: "${{ sweep.angel }}", sweep: { angle: [1] } }, 'Did you mean "angle"?'],
  [{ dir: "${{ sweep.n }}", sweep: 3 }, "needs a sweep with named values"],
  [{ publish: [{ path: "x" }] }, 'needs either "to" or "ckan"'],
  [{ publish: [{ path: "x", to: "y", ckan }] }, 'needs either "to" or "ckan"'],
  [{ publish: [{ path: "x", to: "gs://bucket" }] }, "is not an s3:// URL"],
  [{ publish: [{ path: "x", ckan: { ...ckan, token: "plain" } }] }, "token: must be a map"],
])("a job with %j is refused", (job, message) => {
  expect(refusal(oneJob(job))).toContain(message);
});

test("each needs a job with a sweep, and no sweep of its own", () => {
  const message = refusal({
    jobs: { a: { run: "x" }, b: { run: "x", each: "a" }, c: { run: "x", each: "b", sweep: 2 } },
  });
  expect(message).toContain("a has no sweep. Write needs: [a].");
  expect(message).toContain('jobs.c.sweep: cannot go with "each"');
});

test("roles take their size from the job and its cluster, and the job keeps its time and queue", () => {
  const job = {
    resources: { cpus: 2 },
    roles: { ps: { run: "x", ports: { rpc: 1 } }, worker: { run: "y", count: 3, resources: { cpus: 8 } } },
  };
  const [{ resources, body }] = planOf(
    oneJob(job, { scheduler: "slurm", defaults: { nodes: 2, memory: "1G", time: "1h", account: "a" } }),
  ).jobs;
  expect(resources).toEqual({ timeSeconds: 3600, account: "a" });
  expect(body.roles).toEqual([
    { name: "ps", run: "x", count: 1, resources: { cpus: 2, memoryMiB: 1024 }, ports: { rpc: 1 }, minFailed: 1 },
    { name: "worker", run: "y", count: 3, resources: { cpus: 8, memoryMiB: 1024 }, ports: {}, minFailed: 1 },
  ]);
});

describe("paths", () => {
  test.each([
    { dir: "../x" },
    { dir: "/tmp" },
    { dir: "~/x" },
    { dir: "a/../.." },
    { dir: "a", outputs: ["../../x"] },
    { dir: "a", outputs: ["/etc/passwd"] },
    { publish: [{ path: "../*", to: "out" }] },
    { sweep: { s: ["ok", "../up"] }, dir: "${{ sweep.s }}" },
    { sweep: { s: ["a", ""] }, dir: "${{ sweep.s }}/x" },
    { sweep: { s: ["a", "."] }, dir: "${{ sweep.s }}", outputs: ["../x"] },
  ])("such as %j may not leave the run's folder", (job) => {
    expect(refusal(oneJob(job))).toContain("outside the run's folder");
  });

  test("may go up from dir while they stay inside", () => {
    expect(planOf(oneJob({ dir: "a/b", outputs: ["../../x", "..y"] })).jobs[0].outputs).toEqual(["../../x", "..y"]);
  });
});

describe("files", () => {
  const upload = { archive: "k", digests: { "job.sh": "1", "a.py": "2", "lib/b.py": "3", "x[1]/c": "4" } };
  const filesOf = (job, rest) => planOf(oneJob(job), rest).clusters.local.files;

  test("keep a glob until there is an upload to match it against", () => {
    expect(filesOf({ files: ["./*.py"] })).toEqual(["*.py"]);
    expect(filesOf({ files: ["./*.py", "l*", "a.py", "x[1]"] }, { upload })).toEqual(["a.py", "lib/b.py", "x[1]/c"]);
    expect(filesOf({ files: ["."] }, { upload })).toEqual(Object.keys(upload.digests));
    expect(refusal(oneJob({ files: ["*.c"] }), { upload })).toContain("matches no file");
  });

  test("include the script only when it was uploaded", () => {
    expect(filesOf({ script: "./job.sh" }, { upload })).toEqual(["job.sh"]);
    expect(filesOf({ script: "made-by-bootstrap.sh" }, { upload })).toEqual([]);
  });

  test("to download land under their own name unless told otherwise", () => {
    const from = "https://example.org/data/mesh.tgz?v=1";
    const files = filesOf({ files: [{ from }, { from, to: "in/" }, { from, to: "./m.tgz" }] });
    expect(files.map(({ to }) => to)).toEqual(["mesh.tgz", "in/mesh.tgz", "m.tgz"]);
  });

  test.each([
    [["../x"], "outside the workflow's folder"],
    [["/etc/hosts"], "outside the workflow's folder"],
    [["s3://b/k"], "write a download as"],
    [[{ from: "s3://b/k", to: "../k" }], "inside the run's folder"],
    [[{ from: "file:///etc/hosts" }], "is not an s3:// or https:// URL"],
    [[{ from: "s3://b/k" }, { from: "s3://c/k" }], "is also where"],
  ])("such as %j are refused", (files, message) => {
    expect(refusal(oneJob({ files }))).toContain(message);
  });
});
