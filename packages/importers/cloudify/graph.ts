import type { Blueprint, Template } from "./blueprint.ts";

const kinds = [
  ["manager", /^(hpc|croupier)\.nodes\.(Compute|WorkloadManager|InfrastructureInterface)$/],
  ["job", /^(hpc|croupier)\.nodes\.(job|Job|singularity_job|SingularityJob)$/],
  ["cloud", /^(cloudify\.(nodes\.)?(openstack|aws)|im\.nodes)\./],
  ["service", /^(croupier\.nodes\.(Vault|HPCExporter)|cloudify\.nodes\.Root)$/],
] as const;

export function kindOf({ type }: Template) {
  return kinds.find(([, pattern]) => pattern.test(type))?.[0];
}

export function ofKind(kind: ReturnType<typeof kindOf>, { templates }: Blueprint): Template[] {
  return [...templates.values()].filter((template) => kindOf(template) === kind);
}

/** Every relationship is an edge, whatever its type. */
function targetsOf(template: Template, blueprint: Blueprint): Template[] {
  return template.field
    .get("relationships")
    .items()
    .flatMap((relationship) => {
      const target = relationship.get("target");
      const name = target.required();
      const found = blueprint.templates.get(name ?? "");
      if (found || name === undefined) return found ?? [];
      const [only, ...others] = ofKind("manager", blueprint);
      const placesJob = /_managed_by_|_contained_in_hpc/.test(relationship.get("type").text() ?? "");
      if (!placesJob || !only || others.length > 0) return target.error(`no node is named "${name}".`) ?? [];
      target.warn(`no node is named "${name}", so the job goes to the only manager, "${only.name}".`);
      return only;
    });
}

export function managerOf(job: Template, blueprint: Blueprint): Template | undefined {
  const [manager, ...others] = new Set(targetsOf(job, blueprint).filter((target) => kindOf(target) === "manager"));
  if (manager && others.length === 0) return manager;
  return job.field.error(`needs a relationship to exactly one workload manager.`);
}

/** All that a node reaches, without going on past a job. Nodes that are not jobs were complete at once. */
export function reachedFrom(start: Template, blueprint: Blueprint): Template[] {
  const reached = new Set(targetsOf(start, blueprint));
  for (const template of reached) {
    if (kindOf(template) !== "job") for (const target of targetsOf(template, blueprint)) reached.add(target);
  }
  return [...reached];
}
