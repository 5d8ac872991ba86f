import type { Field } from "../field.ts";
import { imageOf, instanceTypeOf, instanceTypeWith, setupFromUserData } from "../machines.ts";
import { script } from "../shell-words.ts";
import type { Section } from "../workflow.ts";
import type { Blueprint, Template } from "./blueprint.ts";
import type { Evaluation } from "./evaluation.ts";
import { kindOf, reachedFrom } from "./graph.ts";

/** A manager that is contained in a cloud server becomes a provisioned head with no workers. */
export function provisionOf(manager: Template, blueprint: Blueprint, evaluation: Evaluation): Section | undefined {
  const cloud = reachedFrom(manager, blueprint).filter((template) => kindOf(template) === "cloud");
  const find = (type: RegExp) => {
    const template = cloud.find((candidate) => type.test(candidate.type));
    return template && evaluation.properties(template);
  };
  const server = find(/\.(Server|Instances?)$/);
  if (!server) return undefined;
  server.warn(
    "becomes an EC2 instance, without its cloud's account and networks. It goes when its jobs end: list files to keep in outputs.",
  );
  const [flavor, image, software] = [find(/\.Flavour$/), find(/\.Image$/), find(/\.Software$/)];
  const details = server.get("server", "resource_config");
  const setting = (key: string, ...others: string[]) =>
    server.get(key).given ? server.get(key) : details.get(key, ...others);
  return {
    count: 0,
    instance_type: flavor
      ? sizedLike(flavor.get("config"))
      : instanceTypeOf(setting("flavor", "flavor_name", "flavor_id", "InstanceType")),
    image: imageOf(image?.get("config").get("id") ?? setting("image", "image_name", "image_id", "ImageId")),
    setup: software
      ? setupOf(software.get("config"))
      : setupFromUserData(details.get("userdata", "user_data", "UserData")),
  };
}

/** The Infrastructure Manager describes a flavor by its cores and its memory, in MB unless a unit is given. */
function sizedLike(config: Field): string | undefined {
  const memory = config.get("memory").text() ?? "";
  const memoryMiB = (Number.parseFloat(memory) || 0) * (/g/i.test(memory) ? 1024 : 1);
  const cores = config.get("cores", "cpus", "cpu").integer(1);
  const type = cores || memoryMiB ? instanceTypeWith(cores ?? 1, memoryMiB) : undefined;
  return type ?? config.warn("no instance type matches it, so the default is used. Set provision.instance_type.");
}

/** The default image is Ubuntu, and `provision.setup` is not run as root. */
function setupOf(config: Field): string | undefined {
  const packages = config
    .get("packages")
    .items()
    .map((name) => name.text());
  config.warn("is now provision.setup. Check that its packages and paths suit the new image.");
  return script([
    packages.length > 0 ? `sudo apt-get update\nsudo apt-get install -y ${packages.join(" ")}` : undefined,
    config.get("deploy").text(),
  ]);
}
