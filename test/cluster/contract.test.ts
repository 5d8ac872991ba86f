import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { schedulerOf } from "#schedulers/adapters";
import { asAccount, until } from "./labs/lab.ts";
import { startPbs } from "./labs/pbs.ts";
import { startSlurm } from "./labs/slurm.ts";

const startSmallSlurm = () => startSlurm({ nodes: 1, settings: { MaxArraySize: 4, MessageTimeout: 2 } });
const schedulers = [
  { name: "slurm", start: startSmallSlurm, hold: "--hold", remove: "scancel", array: "#SBATCH --array=1-3" },
  { name: "pbs", start: () => startPbs("pbs"), hold: "-h", remove: "qdel", array: "#PBS -J 1-3" },
  { name: "torque", start: () => startPbs("torque"), hold: "-h", remove: "qdel", array: "#PBS -t 1-3" },
];

describe.each(schedulers)("the $name adapter", ({ name, start, hold, remove, array }) => {
  const queue = name === "slurm" ? "#SBATCH -p main" : "#PBS -q workq";
  const scheduler = schedulerOf({ name: "lab", scheduler: name });
  const awkward = "two\nlines, 'quotes' $(touch pwned) \\ %j é";
  let lab;
  let batches = 0;

  beforeAll(async () => {
    lab = await start();
    return () => lab.stop();
  });

  function bash(code, cwd = lab.folder, variables = {}) {
    const [program, ...args] = [...asAccount, "bash", "-O", "extglob", "-c", code];
    const env = { PATH: process.env.PATH, HOME: lab.folder, AWKWARD: awkward, ...lab.clientEnv, ...variables };
    return new Promise((resolve) =>
      execFile(program, args, { cwd, env }, (error, stdout, stderr) =>
        resolve({ exitCode: error?.code ?? 0, stdout, stderr }),
      ),
    );
  }

  /** Submits a batch whose tasks run `code` in its folder, with their position as $1. */
  async function submit(code, { script, fallbacks, variables, ...request } = {}) {
    const batch = { name: `batch-${++batches}-${"long".repeat(20)}`, size: 1, resources: {}, ...request };
    const folder = lab.accountFolder(`my runs 100%j 'a' $x ${batches % 2 ? batches : `\\${batches}`}`);
    writeFileSync(`${folder}/start.sh`, `cd "\${0%/*}"\n${code}`);
    if (script) writeFileSync(`${folder}/own.sh`, script);
    const job = { fallbacks, body: script ? { script: "own.sh", args: [] } : { run: "" } };
    const reply = await bash(scheduler.submit({ ...batch, job, workdir: folder }), folder, variables);
    return {
      ...batch,
      ...scheduler.readSubmit(reply),
      read: (file) => readFileSync(`${folder}/${file}`, "utf8"),
      folder,
    };
  }

  async function rowsOf(batch) {
    const { stdout, exitCode } = await bash(scheduler.query([batch.id], [batch.id]), lab.folder, {
      SQUEUE_STATES: "PD",
      SQUEUE_NAMES: "x",
    });
    expect(exitCode).toBe(0);
    const rows = scheduler.readQuery(stdout).filter((row) => row.name === batch.name);
    return Array.from({ length: batch.size }, (_, position) => rows.find((row) => row.positions.includes(position)));
  }

  const reach = (batch, ...states) =>
    until(async () => {
      const rows = await rowsOf(batch);
      return rows.every((row) => states.includes(row?.state)) && rows;
    });

  async function alarms(batch) {
    const rows = `{ ${scheduler.query([batch.id], [batch.id])}\n}`;
    const filter = `while read -r row; do [[ $row == ${batch.name}* && $row == $ALARM ]] && echo "$row"; done`;
    const { stdout } = await bash(`${rows} | ${filter}`, lab.folder, { ALARM: scheduler.alarm });
    return [...new Set(scheduler.readQuery(stdout).flatMap((row) => row.positions))];
  }

  test("reads how large an array may be", async () => {
    expect(scheduler.readLimits((await bash(scheduler.limits)).stdout)).toBe(4);
    expect(scheduler.readLimits("")).toBeGreaterThan(1000);
  });

  test("runs each position once with the submitter's environment, whatever the folder is called", async () => {
    const code = 'printf %s "$AWKWARD" >>ran.$1; echo "said $1" >&2; exit $(($1 == 2 ? 3 : 0))';
    const resources = { cpus: 2, memoryMiB: 1536, timeSeconds: 90 };
    const batch = await submit(code, {
      size: 4,
      throttle: 3,
      resources,
      variables: { SBATCH_ARRAY_INX: "9", SBATCH_TIMELIMIT: "x" },
    });
    expect(batch.outcome).toBe("accepted");

    const rows = await reach(batch, "completed", "failed");
    expect(rows.map((row) => row.reason ?? row.state)).toEqual(["completed", "completed", "exit", "completed"]);
    for (const position of [0, 1, 2, 3]) {
      expect(batch.read(`ran.${position}`)).toBe(awkward);
      expect(batch.read(`logs/${position}.err`)).toBe(`said ${position}\n`);
    }
    expect(await alarms(batch)).toEqual([2]);
  });

  test("runs a script once although it asks for an array of its own, and says so", async () => {
    const batch = await submit("echo $1 >>ran", { script: `#!/bin/bash\n${array}\ntrue\n` });
    expect(batch.warning).toMatch(/own .*array is ignored: use sweep/);
    await reach(batch, "completed");
    expect(batch.read("ran")).toBe("0\n");
  });

  test("lets a script's own queue beat the cluster's default", async () => {
    const fallbacks = { partition: "nope", timeSeconds: 60 };
    await reach(await submit("true", { script: `#!/bin/bash\n${queue}\n`, fallbacks }), "completed");
    expect((await submit("true", { script: "#!/bin/bash\n", fallbacks })).outcome).toBe("refused");
  });

  test("says why a batch waits, in words that stay the same, and cancels it by name", async () => {
    const batch = await submit("touch ran", { size: 2, resources: { flags: [hold] } });
    const rows = await reach(batch, "waiting");
    expect(rows[1].message).toMatch(/held/i);
    expect((await bash(scheduler.query([], []))).stdout).toBe((await bash(scheduler.query([], []))).stdout);
    expect(await alarms(batch)).toEqual([]);

    expect((await bash(scheduler.cancel([batch.name, "never-submitted"], []))).exitCode).toBe(0);
    expect((await rowsOf(batch)).map((row) => row?.state)).not.toContain("waiting");
    expect(existsSync(`${batch.folder}/ran`)).toBe(false);
  });

  test("cancels only the named batch, and tells a job removed from outside from a failed one", async () => {
    const [ours, other] = [await submit("sleep 600"), await submit("sleep 600")];
    await reach(ours, "running");
    expect((await bash(scheduler.cancel([ours.name], []))).exitCode).toBe(0);
    expect(await rowsOf(ours)).toMatchObject([{ state: "failed" }]);
    await reach(other, "running");

    await bash(`${remove} ${other.id}`);
    expect(await reach(other, "failed")).toMatchObject([{ reason: "cancelled" }]);
  });

  test("takes a queue that does not exist as a refusal, and its name as text", async () => {
    const batch = await submit("true", { resources: { partition: "no; touch pwned" } });
    expect(batch).toMatchObject({ outcome: "refused", message: expect.stringMatching(/partition|queue/i) });
    expect(existsSync(`${batch.folder}/pwned`)).toBe(false);
  });

  test("while the scheduler is down, puts off a submit, and fails a query and a cancel", async () => {
    await lab.stopController();
    const [batch, query, cancel] = await Promise.all([
      submit("true"),
      bash(scheduler.query([], [])),
      bash(scheduler.cancel(["a"], [])),
    ]);
    await lab.startController();
    expect(batch.outcome).toBe("later");
    expect(query.exitCode).not.toBe(0);
    expect(cancel.exitCode).not.toBe(0);
  });
});
