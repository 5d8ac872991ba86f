import { describe, expect, test } from "vitest";
import { compiled, oneJob, planOf, refusal } from "#test/support/workflow";

test.each([
  [{ pack: { cpus: 2 } }, "pack: needs slurm, pbs or torque"],
  [{ scheduler: "slurm", provision: {}, pack: {} }, "pack: cannot go with provision"],
  [{ provision: {}, ssh: "login" }, "ssh: is for a cluster that exists"],
  [{ provision: {}, instance: "i-0abc" }, "instance: is for a cluster that exists"],
  [{ provision: {}, scheduler: "pbs" }, "runs shell or slurm"],
  [{ provision: { count: 2, min_count: 3 } }, "3 is more than count"],
  [{ provision: null }, "provision: has no value"],
  [{ ssh: "-oProxyCommand=x" }, "is not an OpenSSH destination"],
  [{ ssh: "login", user: "me" }, "write ssh: user@host"],
  [{ jump: "gate" }, "the way to an ssh destination"],
  [{ instance: "i-0abc", user: "root" }, "never run as root"],
  [{ monitor: { prometheus: "https://p.example.edu" } }, "a shell cluster has none"],
  [{ scheduler: "SLURM" }, 'Did you mean "slurm"?'],
])("a cluster with %j is refused", (cluster, message) => {
  expect(refusal(oneJob({}, cluster))).toContain(message);
});

test("roles are refused on PBS", () => {
  expect(refusal(oneJob({ roles: { a: { run: "x" } } }, { scheduler: "pbs" }))).toContain("not on pbs");
});

test("no time limit may outlast the nodes", () => {
  const job = { resources: { time: "9h" }, retry: { attempts: 2, time: "2d" } };
  expect(refusal(oneJob(job, { provision: { max_lifetime: "8h" } }))).toMatch(
    /9h is longer than the 8h.*\n.*2d is longer/,
  );
});

test("an allocation asks for the cluster's defaults under the pack settings", () => {
  const cluster = { scheduler: "slurm", defaults: { account: "a", cpus: 1, nodes: 2, time: "2h" }, pack: { cpus: 32 } };
  expect(planOf(oneJob({}, cluster)).clusters.c.pack).toEqual({
    allocations: 1,
    resources: { account: "a", cpus: 32, timeSeconds: 7200 },
  });
});

describe("a clusters file", () => {
  const given = (text) => ({ clusters: { filename: "site.yaml", text } });

  test.each(["c: { scheduler: slurm }", "clusters:\n  c: { scheduler: slurm }"])(
    "such as %j replaces a cluster whole",
    (text) => {
      expect(planOf(oneJob({}, { provision: {}, setup: "x" }), given(text)).clusters).toEqual({
        c: { name: "c", scheduler: "slurm", periodSeconds: 15, cleanup: false, files: [] },
      });
    },
  );

  test("gives a workflow without clusters its only one", () => {
    expect(planOf(oneJob({}), given("campus: { scheduler: slurm }")).jobs[0].cluster).toBe("campus");
  });

  test("may hold more than the workflow uses, but must match something", () => {
    expect(compiled(oneJob({}, {}), given("c: {}\nother: {}")).warnings).toEqual([
      expect.stringContaining("site.yaml:2:1  other: is not used"),
    ]);
    expect(refusal(oneJob({}, {}), given("other: {}"))).toContain("no cluster of this name");
    expect(refusal(oneJob({}, {}), given(""))).toContain("a map of clusters");
    expect(refusal(oneJob({}, {}), given("clusters:\n  c: {}\nd: {}"))).toContain("nothing beside");
  });

  test("has its problems shown in its own lines", () => {
    expect(refusal(oneJob({}, {}), given("c:\n  shh: login"))).toBe(
      'site.yaml:2:3  c.shh: unknown key. Did you mean "ssh"?',
    );
  });
});

describe("--local", () => {
  const local = { cpus: 4, memoryMiB: 8192, gpus: 0 };

  test("runs every cluster's jobs on one plain cluster, cut to the machine, and says what changed", () => {
    const { plan, warnings } = compiled(
      {
        clusters: {
          campus: { scheduler: "slurm", ssh: "login", setup: "x", base_dir: "$SCRATCH" },
          burst: { provision: {} },
        },
        jobs: {
          a: {
            cluster: "campus",
            run: "x",
            files: ["f"],
            modules: ["gcc"],
            resources: { cpus: 16, gpus: 1, memory: "64G", qos: "q", time: "1h" },
          },
          b: { cluster: "burst", run: "x", mpi: true, resources: { nodes: 2, ranks_per_node: 8, cpus: 2 } },
        },
      },
      { local },
    );
    expect(plan.clusters).toEqual({
      local: { name: "local", scheduler: "shell", periodSeconds: 15, cleanup: false, files: ["f"] },
    });
    expect(plan.jobs.map(({ cluster, modules, resources }) => [cluster, modules, resources])).toEqual([
      ["local", [], { cpus: 4, memoryMiB: 8192, timeSeconds: 3600 }],
      ["local", [], { ranks: 4, cpus: 1 }],
    ]);
    expect(warnings.join("\n")).toMatch(
      /campus, burst run on this machine.*modules.*qos.*memory is capped at 8G for a.*ranks is capped at 4 for b/s,
    );
  });

  test("leaves alone a cluster that is this machine already", () => {
    const workflow = oneJob({ resources: { cpus: 2 } }, { setup: "source venv", base_dir: "/data" });
    expect(compiled(workflow, { local })).toEqual(compiled(workflow));
  });

  test("lets more members than CPUs take turns", () => {
    const roles = { worker: { run: "x", count: 8, resources: { cpus: 2 } } };
    expect(planOf(oneJob({ roles }), { local }).jobs[0].body.roles[0].resources).toEqual({});
  });

  test("shares the machine between the members of roles", () => {
    const roles = {
      ps: { run: "x", resources: { cpus: 8 } },
      worker: { run: "x", count: 2, resources: { cpus: 4, memory: "8G" } },
    };
    const [{ body }] = planOf(oneJob({ roles }), { local }).jobs;
    expect(body.roles.map(({ resources }) => resources)).toEqual([{ cpus: 2 }, { cpus: 1, memoryMiB: 4096 }]);
  });
});
