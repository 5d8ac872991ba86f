import { expect, test } from "vitest";
import { blueprint, heatTemplate, imported, job, manager } from "#test/support/importing";
import { formatOf, isForeign } from "./detect.ts";

const simple = blueprint({ hpc: manager(), only: job({ type: "SRUN", command: "true" }) });

test.each([
  ["cloudify", simple],
  ["cloudify", `# A licence\r\n---\r\n${simple.replace(/^/gm, "  ").replaceAll("\n", "\r\n")}`],
  ["heat", heatTemplate],
  ["openpai", '// A job\n{"jobName":"a","taskRoles":[]}'],
  ["openpai", '```json\n{"jobName":"a","taskRoles":[]}\n```'],
  ["nni", "experimentName: a\ntrial:\n  command: b\n"],
])("a file is recognised as %s", (format, text) => {
  expect(formatOf(text)).toBe(format);
});

test.each([
  "jobs:\n  trial:\n    run: echo\n",
  '{"jobs":{"trial":{"run":"echo"}}}',
  "job:\n  a:\n    run: |\n      heat_template_version: 1\n",
  "",
])("a workflow is never taken for a foreign file: %j", (text) => {
  expect(isForeign(text)).toBe(false);
  expect(() => imported(text)).toThrow("app.yaml:1:1  This is not a Cloudify blueprint");
});

test("a syntax error gives its place, and does not quote a line that may hold a password", () => {
  const attempt = () => imported("node_templates:\n  a: b\n  password: hunter2: x\n");
  expect(attempt).toThrow(/^app.yaml:3:\d+ {2}(?!.*hunter2).*$/);
});

test("aliases that never end are refused", () => {
  expect(() => imported("node_templates: &a\n  b: *a\n")).toThrow("no anchor &a");
});

test("what Python's YAML allowed is read: repeated keys, tight colons, loose brackets and tabs before comments", () => {
  const { jobs } = imported(`
dsl_definitions:
  - &common { type: SRUN, nodes: 9 }
node_templates:
  hpc:
    type: hpc.nodes.WorkloadManager
    properties: { config: { workload_manager: SLURM }, credentials: { host: login } }
  a:
    type: hpc.nodes.Job
    properties:
      word: 007
      null: true
      job_options:
        <<: *common
        nodes: 3
\t\t# one is enough
        nodes: 1
        command: { concat:[
        'echo ', get_property:[SELF, word]
        ]}
    relationships: [{ type: job_managed_by_wm, target: hpc }]
`);
  expect(jobs.a).toEqual({ run: "echo 007", resources: { nodes: 1 } });
});

test("the workflow reads like one written by hand", () => {
  const text = blueprint(
    {
      hpc: manager({ workdir_prefix: "wing", job_prefix: "w_", monitor_period: 120 }),
      mesh: job({ type: "SRUN", command: "mesh > wing.msh", max_time: "30", partition: { get_input: "queue" } }),
      solve: job({ type: "SBATCH", command: "solve.sh wing.msh", scale: 3 }, { after: ["mesh"] }),
    },
    { inputs: { queue: { default: "short", description: "Where to run" } } },
  );
  expect(imported(text).yaml).toMatchInlineSnapshot(`
    "# Imported from the Cloudify blueprint app.yaml.

    name: wing
    inputs:
      queue:
        default: short
        description: Where to run
    on_failure: cancel
    env:
      CURRENT_WORKDIR: .

    clusters:
      hpc:
        scheduler: slurm
        ssh: login
        base_dir: $HOME
        job_prefix: w_
        setup: export CURRENT_WORKDIR="$MUSTER_WORKDIR" CFY_EXECUTION_ID="$MUSTER_RUN" CFY_JOB_NAME="w_$MUSTER_JOB"
        monitor: {period: 2m}

    jobs:
      mesh:
        run: mesh > wing.msh
        resources:
          time: 30m
          partition: \${{ inputs.queue }}

      solve:
        needs: [mesh]
        sweep:
          SCALE_INDEX: [0, 1, 2]
        script: solve.sh
        args: [wing.msh]
        env: {SCALE_COUNT: 3, SCALE_MAX: 3}
    "
  `);
});
