import { posix } from "node:path";
import type { Field } from "../field.ts";
import { type Source, warnOfUnknownInputs } from "../source.ts";
import { nameFrom, type Section, type Translation } from "../workflow.ts";
import { loadBlueprint, type Template } from "./blueprint.ts";
import { clusterOf, type Manager } from "./cluster.ts";
import { Evaluation } from "./evaluation.ts";
import { kindOf, managerOf, ofKind, reachedFrom } from "./graph.ts";
import { jobsOf } from "./job.ts";
import { provisionOf } from "./server.ts";

export function fromBlueprint(root: Field, source: Source): Translation {
  const blueprint = loadBlueprint(root, source);
  const evaluation = new Evaluation(blueprint, source);
  for (const template of blueprint.templates.values()) checkNode(template);

  const managers = new Map<Template, Manager>();
  const ckanSecrets = new Map<string, string>();
  const templates = ofKind("job", blueprint);
  if (templates.length === 0)
    root.get("node_templates").error("there is no job of an hpc.nodes or croupier.nodes type.");
  const jobs = templates.flatMap((template) => {
    const host = managerOf(template, blueprint);
    if (!host) return [];
    const manager = managers.get(host) ?? clusterOf(host, evaluation, provisionOf(host, blueprint, evaluation));
    managers.set(host, manager);
    const needs = reachedFrom(template, blueprint).filter((target) => kindOf(target) === "job");
    const links = {
      cluster: ofKind("manager", blueprint).length > 1 ? manager.name : undefined,
      needs: needs.map(({ name }) => nameFrom(name)),
    };
    return jobsOf(template, evaluation.properties(template), links, { manager, source, ckanSecrets });
  });

  const used = [...managers.values()];
  const clusters = used.map(({ name, cluster }): [string, Section] => [name, cluster]);
  for (const idle of ofKind("manager", blueprint).filter((manager) => !managers.has(manager))) {
    idle.field.warn("has no jobs, and is left out.");
  }
  const outputs = [...root.get("outputs").entries().keys()].join(", ");
  if (outputs) root.get("outputs").warn(`left out (${outputs}). muster status shows each job under its node's name.`);
  warnOfUnknownInputs(source, evaluation.inputNames, root);

  return {
    from: `the Cloudify blueprint ${posix.basename(source.filename)}`,
    simulate: isSimulated(used),
    workflow: {
      name: nameFrom(folderPrefix(used) ?? posix.parse(source.filename).name),
      on_failure: templates.length > 1 ? "cancel" : undefined,
      // Each cluster's setup makes this the full path. It must not be empty where --local leaves the setup out.
      env: { CURRENT_WORKDIR: "." },
      clusters: byName(clusters, root),
      jobs: byName(jobs, root),
    },
  };
}

function byName(entries: [string, Section][], root: Field): Section {
  const [twice] = entries.find(([name], position) => entries.findIndex(([other]) => other === name) < position) ?? [];
  if (twice) root.get("node_templates").error(`two nodes would both be named "${twice}". Rename one.`);
  return Object.fromEntries(entries);
}

/** Refuses what would have done work that the workflow will not do. */
function checkNode(template: Template): void {
  const { field, type, derivedTypes } = template;
  const kind = kindOf(template);
  if (/^croupier\.nodes\..*(Data|CKAN|ECMWF)/.test(type)) {
    field.error(
      "Croupier's data transfers are not translated. Remove the node, and use files, outputs or publish in the workflow.",
    );
  } else if (!kind && type) field.get("type").error(`"${type}" has no equivalent.`);
  if (kind === "service") field.warn("is left out: Muster logs in with your own SSH setup, and watches jobs itself.");
  for (const interfaces of [field, ...derivedTypes].map((owner) => owner.get("interfaces"))) {
    if (interfaces.given)
      interfaces.error("operations of its own have no equivalent. Move them to deployment.bootstrap.");
  }
  const scalable = field.get("capabilities").get("scalable").get("properties");
  for (const count of [field.get("instances").get("deploy"), scalable.get("default_instances")]) {
    if (count.given && count.value !== "1")
      count.error("several instances of a node have no equivalent. Use job_options.scale.");
  }
  field.accept("relationships", "description");
  field.warnOfRest();
}

function isSimulated(managers: Manager[]): boolean {
  const real = managers.filter(({ simulate }) => !simulate.flag());
  if (real.length === 0) return true;
  for (const { simulate } of managers.filter((manager) => !real.includes(manager))) {
    simulate.error(
      `a run is simulated as a whole, but ${real.map(({ name }) => name).join(" and ")} would run real jobs.`,
    );
  }
  return false;
}

/** A run's folder has one name on all its clusters. */
function folderPrefix(managers: Manager[]): string | undefined {
  const [first, ...others] = managers.map(({ workdirPrefix }) => workdirPrefix).filter((prefix) => prefix.given);
  const name = first?.text();
  for (const other of others)
    if (other.text() !== name) other.warn(`the run's folder starts with "${name}" on every cluster.`);
  return name;
}
