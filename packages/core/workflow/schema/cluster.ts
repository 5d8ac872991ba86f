import { choice, code, flag, integer, line, list, map, matching, orEmpty, size, time, webUrl } from "./fields.ts";
import { ResourceFields } from "./resources.ts";

/** As many as EC2 launches in one call. */
const mostWorkers = 1000;

const instanceType = matching(/^[a-z][\w-]*\.[\w-]+$/, "an instance type, such as c7i.4xlarge");

export const ProvisionFields = map({
  count: integer(0, mostWorkers).describe("Workers, beside one head. Default: 1"),
  min_count: integer(0, mostWorkers).describe(
    "Workers that always run; the others start when work waits. Default: count",
  ),
  idle_timeout: time.describe("When an idle worker beyond min_count stops. Default: 5m"),
  instance_type: list(instanceType).describe("The workers' EC2 type, or types to try in order"),
  head_instance_type: instanceType.describe("The head's EC2 type"),
  spot: choice(true, false, "prefer").describe("Use spot workers; prefer falls back to on-demand"),
  max_lifetime: time.describe("No node lives longer than this. Default: 24h"),
  image: line.describe("The machine image"),
  subnets: list(line).describe("Subnets to try in order"),
  placement_group: flag.describe("Place the nodes close together"),
  efa: flag.describe("Attach an Elastic Fabric Adapter"),
  disk: size.describe("The size of each node's disk"),
  setup: code.describe("Shell code that runs once on each new node"),
  instance_profile: line.describe("An instance profile that the deployment allows"),
}).partial();

export const ClusterFields = map({
  scheduler: choice("shell", "slurm", "pbs", "torque").describe("Default: shell"),
  ssh: matching(
    /^[^\s-]\S*$/,
    "an OpenSSH destination, such as me@login.example.edu; options go in ~/.ssh/config",
  ).describe("An OpenSSH destination. Leave out when the scheduler is right here"),
  jump: matching(
    /^[^\s,-][^\s,]*(,[^\s,-][^\s,]*)*$/,
    "a list of jump hosts, such as me@gate.example.edu:2222",
  ).describe("Jump hosts on the way to ssh, as for ssh -J"),
  instance: matching(/^m?i-[0-9a-z]+$/, "an SSM id, which starts with i- or mi-").describe(
    "The SSM id of the head or, with ssh, of the host to hop from",
  ),
  user: matching(/^\w[\w.@-]*$/, "a user name").describe("The user on instance"),
  base_dir: line.describe("Where runs' folders go; variables are the cluster's. Default: $HOME/muster"),
  setup: code.describe("Shell code that runs before every job"),
  defaults: orEmpty(ResourceFields).describe("Resources for the jobs that do not set them"),
  job_prefix: matching(/^\w[\w.-]{0,39}$/, 'a prefix of up to 40 letters, digits, "_", "-" and "."').describe(
    "Starts the name of each job in the queue",
  ),
  monitor: map({
    period: time.describe("The least time between two queries of the scheduler. Default: 15s"),
    prometheus: webUrl.describe("Read job states from this Prometheus in place of the scheduler"),
  })
    .partial()
    .describe("How jobs are watched"),
  max_queued: integer(1).describe("The most tasks to have in the queue at once"),
  mpi_launcher: line.describe("The command that starts MPI ranks"),
  pack: map({
    cpus: integer(1).optional().describe("CPUs of each allocation"),
    memory: size.optional().describe("Memory of each allocation"),
    time: time.optional().describe("The time limit of each allocation. Default: the cluster's, or else 1h"),
    allocations: integer(1, 10_000).optional().describe("The most allocations at once. Default: 1"),
  }).describe("Jobs that fit share allocations"),
  cleanup: flag.describe("Remove the run's folder after success"),
  provision: ProvisionFields.describe("Launch this cluster for the run, and release it afterwards"),
}).partial();
