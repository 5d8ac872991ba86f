import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { blueprint, imported, job, manager } from "#test/support/importing";

const srun = (command, more = {}, rest = {}) => job({ type: "SRUN", command, ...more }, rest);
const withManager = (properties, type) => imported(blueprint({ hpc: manager(properties, type), a: srun("true") }));

describe("spellings", () => {
  const login = { host: "login", user: "me" };
  test.each([
    [
      "hpc.nodes.Compute",
      "hpc.nodes.job",
      "job_contained_in_hpc",
      { config: { workload_manager: "SLURM", credentials: login } },
    ],
    [
      "hpc.nodes.WorkloadManager",
      "hpc.nodes.Job",
      "job_managed_by_wm",
      { config: { workload_manager: "SLURM" }, credentials: login },
    ],
    [
      "croupier.nodes.WorkloadManager",
      "croupier.nodes.Job",
      "job_managed_by_wm",
      { config: { workload_manager: "SLURM" }, credentials: login },
    ],
    [
      "croupier.nodes.InfrastructureInterface",
      "croupier.nodes.Job",
      "job_managed_by_interface",
      { config: { type: "SLURM" }, ssh_config: login },
    ],
    [
      "croupier.nodes.InfrastructureInterface",
      "croupier.nodes.Job",
      "task_managed_by_interface",
      { config: { infrastructure_interface: "SLURM" }, credentials: login },
    ],
  ])("%s runs a %s through %s", (managerType, type, relationship, properties) => {
    const a = { ...srun("true"), type, relationships: [{ type: relationship, target: "hpc" }] };
    const { clusters, warnings } = imported(blueprint({ hpc: { type: managerType, properties }, a }));
    expect(clusters.hpc).toMatchObject({ scheduler: "slurm", ssh: "me@login", base_dir: "$HOME" });
    expect(warnings).toBe("");
  });

  test("derived types come from imports of imports, and their defaults see the node's own properties", () => {
    const command = {
      concat: ["step ", { get_property: ["SELF", "app", "turn"] }, " ", { get_attribute: ["first", "job_name"] }],
    };
    const step = {
      derived_from: "hpc.nodes.job",
      properties: { app: { default: { turn: 1 } }, job_options: { default: { type: "SRUN", command } } },
    };
    const files = {
      "lib/all.yaml": "imports: [types.yaml, all.yaml]",
      "lib/types.yaml": dump({ node_types: { "hpc.nodes.step": step } }),
    };
    const { relationships } = srun("");
    const nodes = {
      hpc: manager({ job_prefix: "p_" }),
      first: { type: "hpc.nodes.step", relationships },
      second: { type: "hpc.nodes.step", relationships, properties: { app: { turn: "02" } } },
    };
    const { jobs, warnings } = imported(
      blueprint(nodes, { imports: ["https://example.org/4.1/types.yaml", "plugin:croupier", "lib/all.yaml"] }),
      { files },
    );
    expect([jobs.first.run, jobs.second.run, warnings]).toEqual(["step 1 p_first", "step 02 p_first", ""]);
  });

  test("an import that is not there is an error, unless it only declares inputs", () => {
    const nodes = { hpc: manager(), a: srun("true") };
    expect(() => imported(blueprint(nodes, { imports: ["more.yaml"] }))).toThrow(
      "app.yaml:3:5  imports.0: more.yaml is not there.",
    );
    expect(imported(blueprint(nodes, { imports: ["inputs-def.yaml"] })).warnings).toContain(
      "inputs-def.yaml is not there",
    );
  });
});

describe("inputs", () => {
  const nodes = {
    hpc: manager({ credentials: { get_input: "login" } }),
    a: srun(
      { concat: ["solve ", { get_input: "ranks" }] },
      { tasks: { get_input: "ranks" }, partition: { get_input: "queue" } },
    ),
  };
  const form = {
    login: { default: { REPLACE: "site.login" } },
    ranks: { default: { INPUT: { name: "Ranks" } } },
    queue: {},
    unused: {},
  };

  test("all that are missing are named at once, where they are declared, and nothing else is", () => {
    expect(() => imported(blueprint(nodes, { inputs: form }))).toThrow(
      /^app.yaml:5:3 {2}The input "login".*\napp.yaml:8:3 {2}The input "ranks".*\napp.yaml:12:3 {2}The input "queue".*$/,
    );
  });

  test("an input stays one, unless its value is also written into a command", () => {
    const inputs = { login: "{host: far, port: 2222}", ranks: 4, queue: "long", typo: 1 };
    const workflow = imported(blueprint(nodes, { inputs: form }), { inputs });
    expect(workflow.inputs).toEqual({ queue: "long" });
    expect(workflow.jobs.a).toEqual({
      run: "$MUSTER_MPIRUN solve 4",
      resources: { ranks: 4, partition: "${{ inputs.queue }}" },
    });
    expect(workflow.clusters.hpc.ssh).toBe("ssh://far:2222");
    expect(workflow.warnings).toContain("no use for these inputs: typo.");
  });

  test("a default in the portal's form counts", () => {
    const inputs = { word: { default: { INPUT: { name: "Word", default: "hello" } } } };
    expect(imported(blueprint({ hpc: manager(), a: srun({ get_input: "word" }) }, { inputs })).jobs.a.run).toBe(
      "hello",
    );
  });

  test("an error in a value says which input gave it", () => {
    const text = blueprint(
      { hpc: manager({ config: { get_input: "site" } }), a: srun("true") },
      { inputs: { site: { default: {} } } },
    );
    expect(() => imported(text)).toThrow('workload_manager: is required. It comes from the input "site".');
  });
});

describe("managers", () => {
  test("a tunnel becomes jump hosts, the outermost first, and no credential is printed", () => {
    const outer = { host: "gate", user: "a", port: 2200, private_key: "hunter2" };
    const credentials = { host: "login", password: "hunter2", tunnel: { host: "middle", tunnel: outer } };
    const { clusters, yaml, warnings } = withManager({ credentials });
    expect(clusters.hpc).toMatchObject({ ssh: "login", jump: "a@gate:2200,middle" });
    expect(warnings).toMatch(/password: is not copied.*\n.*private_key: is not copied/);
    expect(yaml + warnings).not.toContain("hunter2");
  });

  test("the external monitor becomes Prometheus", () => {
    const { clusters } = withManager({ external_monitor_entrypoint: "watch", monitor_period: 15 });
    expect(clusters.hpc.monitor).toEqual({ period: "15s", prometheus: "http://watch:9090" });
  });

  test("the run's folder is removed only if the blueprint says so", () => {
    const cleanups = [undefined, "yes", false].map(
      (skip_cleanup) => withManager({ skip_cleanup }).plan.clusters.hpc.cleanup,
    );
    expect(cleanups).toEqual([false, false, true]);
  });

  test("simulate is passed on, and refused beside a real manager", () => {
    expect([true, false].map((simulate) => withManager({ simulate }).simulate)).toEqual([true, false]);
    const b = { ...srun("true"), relationships: [{ type: "job_managed_by_wm", target: "real" }] };
    const text = blueprint({ hpc: manager({ simulate: true }), real: manager(), a: srun("true"), b });
    expect(() => imported(text)).toThrow("simulate: a run is simulated as a whole, but real would run real jobs.");
  });

  const inServer = (nodes) => {
    const hpc = {
      ...manager({ config: { workload_manager: "BASH" } }),
      relationships: [{ type: "wm_contained_in", target: "vm" }],
    };
    return imported(blueprint({ hpc, a: job({ type: "SHELL", command: "true" }), ...nodes })).clusters.hpc;
  };

  test("a manager in an OpenStack server is provisioned", () => {
    const properties = { flavor: "m1.xlarge", image: "centos", openstack_config: { get_input: "not_needed" } };
    const cluster = inServer({ vm: { type: "cloudify.openstack.nodes.Server", properties } });
    expect([cluster.ssh, cluster.provision]).toEqual([undefined, { count: 0, instance_type: "c6i.2xlarge" }]);
  });

  test("an Infrastructure Manager's server brings its size and software", () => {
    const { provision } = inServer({
      vm: {
        type: "im.nodes.Server",
        relationships: ["size", "tools"].map((target) => ({ type: "depends_on_setting", target })),
      },
      size: { type: "im.nodes.Flavour", properties: { config: { cores: 2, memory: "8g" } } },
      tools: { type: "im.nodes.Software", properties: { config: { packages: ["gsl"], deploy: "echo done" } } },
    });
    expect(provision).toEqual({
      count: 0,
      instance_type: "c6i.xlarge",
      setup: "sudo apt-get update\nsudo apt-get install -y gsl\necho done\n",
    });
  });
});

describe("the graph", () => {
  test("a job waits once for each job that it reaches, through other nodes too, and a failure stops the rest", () => {
    const gate = {
      type: "cloudify.nodes.Root",
      relationships: [{ type: "cloudify.relationships.depends_on", target: "b" }],
    };
    const workflow = imported(
      blueprint({
        hpc: manager(),
        a: srun("true"),
        b: srun("true"),
        gate,
        c: srun("true", {}, { after: ["a", "a", "gate"] }),
      }),
    );
    expect([workflow.jobs.c.needs, workflow.on_failure]).toEqual([["a", "b"], "cancel"]);
  });

  test("two jobs never merge into one when their names are made plain", () => {
    const text = blueprint({ hpc: manager(), "a b": srun("true"), "a-b": srun("false") });
    expect(() => imported(text)).toThrow('both be named "a-b"');
  });

  test("a job whose manager is misnamed goes to the only one", () => {
    const { warnings, plan } = imported(blueprint({ site: manager(), a: srun("true") }));
    expect([plan.jobs[0].cluster, warnings]).toEqual(["site", expect.stringContaining('no node is named "hpc"')]);
  });

  test("all that would change the result is refused at once, each with its line", () => {
    const text = blueprint({
      hpc: manager({ config: { workload_manager: "SPARK" } }),
      a: { ...srun("true", { nodes: "two" }, { after: ["nobody"] }), instances: { deploy: 2 } },
      b: { ...srun({ get_property: ["SELF", "job_options"] }), interfaces: { start: "x.sh" } },
      c: srun({ get_capability: ["x", "y"] }),
      move: { type: "croupier.nodes.DataTransfer" },
      odd: { type: "site.nodes.Thing" },
    });
    const causes = [
      '"SPARK"',
      '"two"',
      '"nobody"',
      "several instances",
      "refers to itself",
      "operations",
      "get_capability",
      "data transfers",
      "site.nodes.Thing",
    ];
    expect(() => imported(text)).toThrow(
      new RegExp(`^${causes.map((cause) => `app.yaml:\\d+:\\d+  .*${cause}.*`).join("\n")}$`),
    );
  });
});
