import type { Field } from "../field.ts";
import { script } from "../shell-words.ts";
import type { Source } from "../source.ts";
import { type Env, nameFrom, type Section } from "../workflow.ts";
import type { Template } from "./blueprint.ts";
import { bodyOf } from "./body.ts";
import type { Manager } from "./cluster.ts";
import { deploymentOf, localFile } from "./deployment.ts";
import { publishingOf } from "./publish.ts";
import { resourcesOf } from "./resources.ts";

interface Context {
  manager: Manager;
  source: Source;
  /** The name of each CKAN key's secret, by the key. */
  ckanSecrets: Map<string, string>;
}

/** The job by its name, and a second one if its files have to be published apart from it. */
export function jobsOf(template: Template, properties: Field, links: Section, context: Context): [string, Section][] {
  const { manager, source, ckanSecrets } = context;
  const name = nameFrom(template.name);
  const options = properties.get("job_options");
  const env: Env = {};
  const scale = scaleOf(options, manager, env);
  const resources = resourcesOf(options, manager);
  const isParallel = [resources?.nodes, resources?.ranks, resources?.ranks_per_node].some(
    (count) => (count ?? 1) !== 1,
  );
  const isContainer = /singularity/i.test(template.type);
  const { bootstrap: writesScript, ...body } = bodyOf(options, { name, manager, env, isParallel, isContainer });
  const localScript = localFile(options.get("local_script"), source)?.path;
  const { bootstrap, revert, files } = deploymentOf(properties.get("deployment"), name, source, env);
  const { publish, copies } = publishingOf(properties.get("publish"), ckanSecrets);
  // The plugin published once for a whole array, and from anywhere on the cluster.
  const publishesApart = publish.length > 0 && (scale !== undefined || copies.length > 0);

  const [mover, recurrent] = [properties.get("data_mover_options"), options.get("recurrent_reservation")];
  if (mover.given)
    mover.error("Croupier's data transfers are not translated. Use files, outputs or publish in the workflow.");
  if (recurrent.flag())
    recurrent.error(
      "a reservation named by date has no equivalent. Use muster schedule with -i 'reservation=r{date}'.",
    );
  options.warnOfRest(`is not passed to ${manager.scheduler}, and is left out.`);
  properties.accept("skip_cleanup");
  properties.warnOfRest();

  const job = {
    ...links,
    ...scale,
    files: [...new Set([...files, localScript === body.script ? undefined : localScript])],
    bootstrap: script([bootstrap, writesScript]),
    ...body,
    env,
    resources,
    publish: publishesApart ? undefined : publish,
    revert: script([revert]),
  };
  if (!publishesApart) return [[name, job]];
  const { partition, account, qos, time } = resources ?? {};
  const queue = { partition, account, qos, time };
  const publisher = { cluster: links.cluster, needs: [name], run: script(copies) ?? "true", resources: queue, publish };
  return [
    [name, job],
    [`${name}_publish`, publisher],
  ];
}

/** As in the plugin, a job of one task has no SCALE variables. */
function scaleOf(options: Field, { scheduler, isCroupier }: Manager, env: Env): Section | undefined {
  if (scheduler === "shell" && !isCroupier) return undefined;
  const count = options.get("scale").integer() ?? 1;
  const limit = options.get("scale_max_in_parallel").integer() || undefined;
  if (count <= 1) return undefined;
  if (count > 100_000) return options.get("scale").error(`${count} tasks are too many to list.`);
  Object.assign(env, { SCALE_COUNT: count, SCALE_MAX: limit ?? count });
  return { sweep: { SCALE_INDEX: Array.from({ length: count }, (_, index) => index) }, max_parallel: limit };
}
