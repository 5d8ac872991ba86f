import { cpus, totalmem } from "node:os";
import { afterAll } from "vitest";

export const rounds = Number(process.env.BENCH_ROUNDS ?? 3);

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const seconds = (value) => `${value.toPrecision(3)} s`;

/** How long some work takes, in seconds, and what it gives. */
export async function timed(work) {
  const began = performance.now();
  const result = await work();
  return { took: (performance.now() - began) / 1000, result };
}

/** Gives a function that adds a row. The table is printed, as Markdown, when the file's cases have run. */
export function figures(...heads) {
  const rows = [heads, heads.map(() => "---")];
  afterAll(() => {
    const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`;
    process.stdout.write(`\n${machine}\n\n${rows.map((row) => `| ${row.join(" | ")} |\n`).join("")}\n`);
  });
  return (...row) => rows.push(row);
}
