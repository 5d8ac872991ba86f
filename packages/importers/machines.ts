import type { Field } from "./field.ts";

/** OpenStack's stock flavors, as cores and MiB. Some share their names with retired EC2 types. */
const flavors: Record<string, [number, number]> = {
  tiny: [1, 512],
  small: [1, 2048],
  medium: [2, 4096],
  large: [4, 8192],
  xlarge: [8, 16_384],
  xxlarge: [16, 32_768],
};

/** Each has 2 GiB for a core. */
const coresBySize = {
  large: 2,
  xlarge: 4,
  "2xlarge": 8,
  "4xlarge": 16,
  "8xlarge": 32,
  "16xlarge": 64,
  "32xlarge": 128,
};

/** The smallest instance type that has this much. */
export function instanceTypeWith(cores: number, memoryMiB: number): string | undefined {
  const fit = Object.entries(coresBySize).find(([, has]) => has >= cores && has * 2048 >= memoryMiB);
  return fit && `c6i.${fit[0]}`;
}

function isInstanceType(name: string): boolean {
  return /^(?!m1\.)[a-z]+\d[a-z\d-]*\.(nano|micro|small|medium|\d*x?large|metal)$/.test(name);
}

export function instanceTypeOf(flavor: Field): string | undefined {
  const name = flavor.text();
  if (name === undefined || isInstanceType(name)) return name;
  const stock = Object.entries(flavors).find(([size]) => name === `m1.${size}`)?.[1];
  if (stock) return instanceTypeWith(...stock);
  return flavor.warn(
    `the size of the flavor "${name}" is unknown, so the default type is used. Set provision.instance_type.`,
  );
}

export function imageOf(image: Field): string | undefined {
  const name = image.text();
  if (name === undefined || name.startsWith("ami-")) return name;
  return image.warn(`"${name}" is not an AMI, so the default image is used. Set provision.image to change that.`);
}

export function setupFromUserData(userData: Field): string | undefined {
  const text = userData.text();
  if (text === undefined) return undefined;
  if (!/^#!.*\b(ba)?sh\b/.test(text)) return userData.error("only a shell script can become provision.setup.");
  userData.warn("is now provision.setup, which runs as the job user. Put sudo before the commands that need root.");
  return text.replace(/^#!.*\n/, "").concat("\n");
}
