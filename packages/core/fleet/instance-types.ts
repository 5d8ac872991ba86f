import type { Size } from "../allocator.ts";
import type { Provision } from "../plan.ts";

const defaultTypes = ["m7i.xlarge", "m6i.xlarge"];

/** In order of preference. */
export function workerTypes({ instanceTypes }: Provision): string[] {
  return instanceTypes.length > 0 ? instanceTypes : defaultTypes;
}

export function headTypes(provision: Provision): string[] {
  return provision.headInstanceType ? [provision.headInstanceType] : workerTypes(provision);
}

/** A head with a type of its own is kept free of tasks, unless it is alone. */
export function headTakesTasks({ headInstanceType, count }: Provision): boolean {
  return !headInstanceType || count === 0;
}

/** What a node has for certain, whichever of these types it turns out to be. */
export function leastOf(sizes: Size[]): Size {
  const least = (key: keyof Size) => Math.min(...sizes.map((size) => size[key]));
  return { cpus: least("cpus"), memoryMiB: least("memoryMiB"), gpus: least("gpus") };
}

const smallSizes: Record<string, number> = { nano: 1, micro: 1, small: 1, medium: 1, large: 2, metal: 96 };
const gibPerCpu: Record<string, number> = { c: 2, r: 8, i: 8, p: 8, z: 8, x: 16 };

function gpusOf(family: string, cpus: number): number {
  if (family === "p") return cpus >= 64 ? 8 : Math.max(1, Math.floor(cpus / 8));
  if (family !== "g") return 0;
  if (cpus >= 192) return 8;
  return cpus === 48 || cpus === 96 ? 4 : 1;
}

/** An estimate by EC2's naming rules, for where EC2 cannot be asked. Undefined if `type` is no such name. */
export function sizeByName(type: string): Size | undefined {
  const [, family = "", size = ""] = /^([a-z]+)[\w-]*\.(?:metal-)?(\w+)$/.exec(type) ?? [];
  const multiple = /^(\d*)xl(?:arge)?$/.exec(size);
  const cpus = multiple ? 4 * Number(multiple[1] || 1) : smallSizes[size];
  if (typeof cpus !== "number") return undefined;
  // From t3 on, even the smallest have two.
  return {
    cpus: /^t[3-9]/.test(type) ? Math.max(2, cpus) : cpus,
    memoryMiB: cpus * (gibPerCpu[family] ?? 4) * 1024,
    gpus: gpusOf(family, cpus),
  };
}
