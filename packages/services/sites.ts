import { ListTagsForResourceCommand, SSMClient } from "@aws-sdk/client-ssm";
import { InputError } from "#core/errors";
import type { Cluster } from "#core/plan";
import type { Site } from "#core/run/state";
import { unless } from "./errors.ts";
import type { Stage } from "./stage.ts";

async function tagsOf(stage: Stage, instance: string): Promise<{ Key?: string; Value?: string }[] | undefined> {
  if (instance.startsWith("mi-")) {
    const list = new ListTagsForResourceCommand({ ResourceType: "ManagedInstance", ResourceId: instance });
    return (await stage.client(SSMClient).send(list).catch(unless("InvalidResourceId")))?.TagList;
  }
  return (await import("./instance-tags.ts")).instanceTags(stage, instance);
}

/** Where an existing cluster's commands run. The instance's tags say whether this stage may use it, and as whom. */
export async function siteOf(
  stage: Stage,
  { name, instance = stage.settings.defaultInstance, user, ssh, jump }: Cluster,
): Promise<Site> {
  if (!instance)
    throw new InputError(`Cluster ${name} needs an instance or a provision block to run on a deployed stack.`);
  const tags = new Map((await tagsOf(stage, instance))?.map(({ Key, Value }) => [Key, Value]));
  if (tags.get("muster:stage") !== stage.settings.stage) {
    throw new InputError(`This stack knows no instance ${instance} with the tag muster:stage=${stage.settings.stage}.`);
  }
  const users: string[] = tags.get("muster:users")?.match(/[\w.@][\w.@-]*/g) ?? [];
  const chosen = user ?? users[0];
  if (!chosen || !users.includes(chosen)) {
    throw new InputError(
      `Cluster ${name} may not run as ${user ?? "anyone"}: the tag muster:users of ${instance} allows ${users.join(", ") || "nobody"}.`,
    );
  }
  return { instance, user: chosen, ssh, jump };
}

/** A saved environment is a file on the stack's own machine, which only the local stack has. */
export function checkEnvironment(stage: Stage, environment: string | undefined): void {
  if (environment && !stage.settings.defaultInstance) throw new InputError("A deployed stack takes no environment.");
}
