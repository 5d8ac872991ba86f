const MiB = 1024 * 1024;

/** The stated limits. Each is checked before the work that it guards against is done. */
export const limits = {
  /** A workflow, clusters or inputs file. */
  fileBytes: 4 * MiB,
  /** The same file once its aliases, or its inputs, are written out. */
  expandedCharacters: 16 * MiB,
  /** Its commas, colons, brackets and list dashes, wherever they stand. */
  marks: 500_000,
  nesting: 32,
  jobs: 20_000,
  tasks: 200_000,
  /** Over all jobs. */
  needs: 1_000_000,
  /** Entries of `env` and `files`, over all jobs. Each job has a copy of the workflow's. */
  jobEntries: 2_000_000,
  tableBytes: 16 * MiB,
  /** The values of all tasks together. */
  sweepCharacters: 32 * MiB,
  /** Linux starts no program that has a variable or an argument of 128 KiB. */
  valueBytes: 127 * 1024,
  /** All local `files` together. */
  uploadBytes: 1024 * MiB,
  /** Reported at once. */
  problems: 100,
};

/** Stops counting at the limit, and keeps no match. The pattern must be global. */
export function matchesMoreThan(text: string, pattern: RegExp, limit: number): boolean {
  for (let count = 0; count <= limit; count++) if (!pattern.test(text)) return false;
  return true;
}

export const mebibytes = (bytes: number): string => `${bytes / MiB} MiB`;
