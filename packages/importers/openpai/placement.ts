import { posix } from "node:path";
import { leavesFolder, normalise } from "#core/workflow/files";
import { formatSize } from "#core/workflow/units";
import type { Field } from "../field.ts";
import { secretReference } from "../secrets.ts";
import type { Source } from "../source.ts";

/** What an OpenPAI job and an NNI trial both say about where they run. */
export function placementOf(job: Field, shmMiB: number | undefined) {
  const [image, authFile] = [job.get("image").text(), job.get("authFile")];
  const queue = job.get("virtualCluster").text();
  const gpuType = job.get("gpuType");
  if (gpuType.given) gpuType.warn("is left out. On Slurm, ask for it with resources.flags: [--constraint=TYPE].");
  return {
    container: image && {
      image: image.includes("://") ? image : `docker://${image}`,
      shm: shmMiB ? formatSize(shmMiB) : undefined,
      auth: authFile.given ? secretReference("registry", authFile, "the registry's user:password") : undefined,
    },
    partition: queue === "default" ? undefined : queue,
  };
}

/** One CPU is the default, and members that name none may share the CPUs of a small machine. */
export function resourcesOf(cpus: number, gpus: number, memoryMiB: number | undefined) {
  return {
    cpus: cpus > 1 ? cpus : undefined,
    gpus: gpus || undefined,
    memory: memoryMiB ? formatSize(memoryMiB) : undefined,
  };
}

/** OpenPAI copied the code from HDFS into the working folder, under the last part of its path. */
export function codeOf(codeDir: Field, source: Source): string | { from: string; to: string } | undefined {
  const written = codeDir.text();
  if (written === undefined) return undefined;
  const folder = posix.basename(written);
  if (written.startsWith("s3://")) return { from: written.replace(/\/*$/, "/"), to: folder };
  const path = /\$|:\/\//.test(written) || leavesFolder(written) ? folder : normalise(written);
  if (!leavesFolder(path) && source.read(path) !== undefined) return path;
  return codeDir.warn(`the code is not copied. Put it in a folder named ${path} beside this file.`);
}
