import { describe, expect, test } from "vitest";
import { logger } from "#functions/handler";
import { application } from "#local/application";
import { type Command, runInBash } from "#local/runner";
import { scratch, until } from "#test/support/muster";
import { testStack } from "#test/support/stack";

logger.setLogLevel("SILENT");

/** It starts every job twice, as a scheduler that requeues may, and lists none of them. */
const slurm = {
  "bin/sbatch": `#!/bin/bash
echo "$PWD" >>~/sbatch
for _ in 1 2; do SLURM_JOB_NUM_NODES=1 setsid bash job.sbatch </dev/null &>/dev/null & done
echo $$`,
  "bin/squeue": "#!/bin/bash\necho >>~/squeue",
  "bin/sacct": "#!/bin/bash\necho >>~/sacct",
  "bin/scancel": "#!/bin/bash\n",
  "bin/scontrol": "#!/bin/bash\n",
};

const partPattern = /(?<=^parts='[^:]+:)[^']+/m;
const codeOf = ({ script }: Command) => Buffer.from(partPattern.exec(script)[0], "base64").toString();
const calls = (command: Command, name: string) => new RegExp(`\\\\x0a${name} \\d`).test(codeOf(command));

/** The real stack and the real scripts, on the real clock. `agent` decides how each command is delivered. */
function site(agent = (command: Command, run: typeof runInBash) => run(command)) {
  const s = scratch(slurm);
  const env = { HOME: s.folder, PATH: `${s.path("bin")}:/usr/bin:/bin` };
  const run = (command: Command) => runInBash({ ...command, cwd: s.folder, env: { ...command.env, ...env } });
  const stack = testStack(application, { runner: (command) => agent(command, run) });
  const ask = async (method: string, url: string, body?: object) =>
    JSON.parse((await stack.request({ method, url, body: JSON.stringify(body) })).body);
  return {
    s,
    run,
    lines: (file: string) => (s.exists(file) ? s.read(file).split("\n").slice(0, -1) : []),
    start: async (cluster: object, jobs: object) =>
      (await ask("POST", "/runs", { workflow: { clusters: { c: cluster }, jobs } })).id,
    cancel: (id: string) => ask("POST", `/runs/${id}/cancel`, {}),
    ending: (id: string) =>
      until(async () => {
        const { state } = await ask("GET", `/runs/${id}`);
        return state !== "running" && state;
      }, 300_000),
  };
}

const job = (name: string, rest = {}) => ({ run: `echo ${name} >>~/ran`, ...rest });

describe.each(["shell", "slurm"])("on %s", (scheduler) => {
  test("orders that come three at once, and again after the run's end, run each task once", async () => {
    const orders: Command[] = [];
    const { start, ending, lines, run } = site(async (command, run) => {
      if (!calls(command, "announce_order")) return run(command);
      orders.push(command);
      const copy = () => run({ ...command, signal: new AbortController().signal });
      return (await Promise.all([copy(), copy(), copy()]))[0];
    });
    expect(await ending(await start({ scheduler }, { a: job("a"), b: job("b", { needs: "a" }) }))).toBe("succeeded");
    for (const order of orders) await run({ ...order, signal: new AbortController().signal });
    expect(lines("ran")).toEqual(["a", "b"]);
    expect(lines("sbatch")).toHaveLength(scheduler === "slurm" ? 2 : 0);
  });

  test("an order that arrives after its run was cancelled starts nothing", async () => {
    const held: Command[] = [];
    const { start, cancel, ending, lines, run, s } = site(async (command, run) => {
      if (!calls(command, "(hand|queue)_batch")) return run(command);
      held.push(command);
      return { exitCode: 137, stdout: "", stderr: "" };
    });
    const id = await start({ scheduler }, { a: job("a") });
    await until(() => held.length > 0, 300_000);
    await cancel(id);
    expect(await ending(id)).toBe("cancelled");
    const late = { ...held[0], signal: new AbortController().signal };
    await run(late);
    // A task that did start would first have been given its files.
    const staged = await run({ ...late, script: "find . -name tasks -o -name job.sbatch" });
    expect([staged.stdout, lines("sbatch"), s.exists("ran")]).toEqual(["", [], false]);
  });
});

test("with the receipt taken out of the script, a repeated order is caught submitting twice", async () => {
  const { start, ending, lines } = site(async (command, run) => {
    if (!calls(command, "queue_batch")) return run(command);
    const code = codeOf(command).replace("if claim claim;", "if claim claim || true;");
    const careless = { ...command, script: command.script.replace(partPattern, Buffer.from(code).toString("base64")) };
    await run(careless);
    return run(careless);
  });
  expect(await ending(await start({ scheduler: "slurm" }, { a: job("a") }))).toBe("succeeded");
  await until(() => lines("sbatch").length >= 2, 300_000);
  // The attempt's own claim is a second guard.
  expect(lines("ran")).toEqual(["a"]);
});

test("a watch that arrives late, with an old cursor, loses no record", async () => {
  let first: Command;
  const { start, ending, lines } = site(async (command, run) => {
    if (!calls(command, "watch_ledgers")) return run(command);
    if (first) await run({ ...first, signal: command.signal });
    first ??= command;
    return run(command);
  });
  const jobs = { a: { run: "echo a >>~/ran; test $MUSTER_ATTEMPT = 8", retry: 8 } };
  expect(await ending(await start({}, jobs))).toBe("succeeded");
  expect(lines("ran")).toHaveLength(8);
});

test("twelve runs on one head share one squeue and one sacct in each period", async () => {
  const { start, lines } = site();
  const cluster = { scheduler: "slurm", monitor: { period: "2s" } };
  await Promise.all(Array.from({ length: 12 }, () => start(cluster, { a: { run: "echo >>~/ran; sleep 600" } })));
  await until(() => lines("ran").length >= 12 && lines("sacct").length > 0, 300_000);
  const [since, squeues, saccts] = [Date.now(), lines("squeue").length, lines("sacct").length];
  await until(() => lines("squeue").length >= squeues + 6, 300_000);
  const asked = [lines("squeue").length - squeues, lines("sacct").length - saccts];
  // One may have been under way at the start.
  expect(Math.max(...asked)).toBeLessThanOrEqual((Date.now() - since) / 2000 + 2);
});
