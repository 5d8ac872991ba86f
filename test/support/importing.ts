import { dump, load } from "js-yaml";
import { compile } from "#core/workflow/compile";
import { convert } from "#importers/convert";

/** Converts a text and compiles the result, so every test also shows that the workflow is valid. */
export function imported(text, { inputs = {}, files = {}, filename = "app.yaml" } = {}) {
  const { workflow, warnings, simulate } = convert({ filename, text, inputs, read: (path) => files[path] });
  const { plan } = compile({ workflow });
  return { yaml: workflow, ...load(workflow), plan, warnings: warnings.join("\n"), simulate };
}

export function blueprint(nodes, rest = {}) {
  const document = { tosca_definitions_version: "cloudify_dsl_1_3", imports: ["plugin.yaml"], ...rest };
  return dump({ ...document, node_templates: nodes }, { noRefs: true, lineWidth: -1 });
}

export function manager(properties = {}, type = "hpc.nodes.WorkloadManager") {
  const defaults = { config: { workload_manager: "SLURM" }, credentials: { host: "login" } };
  return { type, properties: { ...defaults, ...properties } };
}

/** A job of the manager `hpc`. */
export function job(job_options, { type = "hpc.nodes.Job", after = [], ...properties } = {}) {
  const needs = after.map((target) => ({ type: "job_depends_on", target }));
  return {
    type,
    properties: { job_options, ...properties },
    relationships: [{ type: "job_managed_by_wm", target: "hpc" }, ...needs],
  };
}

export const heatTemplate = `heat_template_version: 2015-04-30
description: Servers for MPI
parameters:
  workers:
    type: number
    default: 2
    constraints: [{ range: { min: 1, max: 8 } }]
  size:
    type: string
    default: m1.small
    constraints: [{ allowed_values: [m1.small, m1.xlarge, gpu.huge] }]
  label:
    type: string
    constraints: [{ allowed_pattern: "[a-z]+" }]
  picture: { type: string }
resources:
  keys: { type: OS::Nova::KeyPair }
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: { get_param: workers }
      resource_def:
        type: Site::Worker
        properties:
          name: { str_replace: { template: NAME-%index%, params: { NAME: { get_param: label } } } }
          flavor: { get_param: size }
          image_id: { get_param: picture }
          private_key: { get_attr: [keys, private_key] }
  boss:
    type: Site::Master
    properties:
      name: { get_param: label }
      flavor: { get_param: size }
      image_id: { get_param: picture }
      servers: { get_attr: [group, address] }
outputs:
  address: { value: { get_attr: [boss, ip] } }
`;

/** A server answers on its port, and two clients that find it through PAI_* end the job. */
export const peersJob = {
  jobName: "peers",
  outputDir: "$PAI_DEFAULT_FS_URI/out",
  jobEnvs: { GREETING: "hello there", NODE: process.execPath },
  taskRoles: [
    {
      name: "server",
      portList: [{ label: "talk", portNumber: 2 }],
      command: `"$NODE" -e 'net.createServer((s) => s.end(process.env.GREETING)).listen(+process.argv[1], "127.0.0.1")' \${PAI_CONTAINER_HOST_talk_PORT_LIST%,*}`,
    },
    {
      name: "client",
      taskNumber: 2,
      minSucceededTaskCount: 2,
      command: [
        'mkdir -p "$PAI_OUTPUT_DIR" && cd "$PAI_OUTPUT_DIR"',
        "env | grep ^PAI_ > env.$PAI_TASK_INDEX",
        "until cat < /dev/tcp/127.0.0.1/${PAI_PORT_LIST_server_0_talk%,*} > heard.$PAI_TASK_INDEX; do sleep 0.1; done",
      ].join("\n"),
    },
  ],
};
