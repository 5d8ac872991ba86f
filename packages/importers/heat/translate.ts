import { posix } from "node:path";
import type { Field } from "../field.ts";
import { evaluate } from "../functions.ts";
import type { Source } from "../source.ts";
import { nameFrom, type Translation } from "../workflow.ts";
import { functionsOf } from "./parameters.ts";
import { serverOf } from "./server.ts";

/** What a stack needs around its servers, and Muster sets up by itself. */
const plumbing = /^OS::(Nova::(KeyPair|FloatingIP\w*|ServerGroup)|Neutron::\w+|Heat::(WaitCondition\w*|RandomString))$/;

/** A resource group of workers and one master, as a provisioned cluster with a job that reaches every node. */
export function fromHeat(root: Field, source: Source): Translation {
  const functions = functionsOf(root, source);
  const { group, master } = findServers(evaluate(root.get("resources"), functions));
  const worker = serverOf(group.get("resource_def"));
  const head = master ? serverOf(master) : worker;
  // Without a master, one of the group is the head.
  const count = (group.get("count").integer(master ? 0 : 1) ?? 1) - (master ? 0 : 1);
  group.warnOfRest();
  if (head.setup !== worker.setup)
    master?.error("its user_data is not the workers', and provision.setup is one script for all nodes.");
  if (head.image !== worker.image) master?.warn("gets the workers' image.");

  const name = nameFrom(head.name?.replace(/[-_.]?%index%/, "") || posix.parse(source.filename).name);
  if (worker.name) group.get("resource_def").warn(`workers are named ${name}-st-N in place of ${worker.name}.`);
  for (const output of root.get("outputs").entries().values()) {
    output.warn("is left out. muster status shows the master's address, and muster nodes all of them.");
  }
  const description = root.get("description").text();
  root.accept("heat_template_version", "parameter_groups");
  root.warnOfRest();

  // A head with a type of its own takes no tasks.
  const headType = head.type === worker.type ? undefined : head.type;
  const { type, image, subnet, setup } = worker;
  const provision = { count, instance_type: type, head_instance_type: headType, image, subnets: [subnet], setup };
  const hello = {
    mpi: true,
    resources: { nodes: headType ? Math.max(count, 1) : count + 1, ranks_per_node: 1 },
    run: 'echo "rank ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} of $MUSTER_RANKS on $(uname -n)"',
  };
  return {
    from: `the Heat template ${posix.basename(source.filename)}`,
    workflow: { name, description, clusters: { [name]: { scheduler: "shell", provision } }, jobs: { hello } },
  };
}

function findServers(section: Field): { group: Field; master?: Field } {
  const resources = [...section.entries().values()];
  const group = resources.find((resource) => resource.get("type").text() === "OS::Heat::ResourceGroup");
  const master = resources.find((resource) => resource.get("properties").get("flavor").given);
  for (const resource of resources.filter((other) => other !== group && other !== master)) {
    const type = resource.get("type").required() ?? "";
    if (plumbing.test(type)) resource.warn("is left out: Muster gives the nodes their keys and network.");
    else resource.error(`${type} has no equivalent in a cluster of one master and one group of workers.`);
  }
  const absent = section.faulty("an MPI cluster has an OS::Heat::ResourceGroup of workers, and this has none.");
  return { group: group?.get("properties") ?? absent, master };
}
