import { expect, onTestFinished, test } from "vitest";
import { account } from "./labs/lab.ts";
import { startSite } from "./labs/site.ts";

test.each([false, true])(
  "each of 1,500 tasks runs once, over SSH through a jump host (accounting: %s)",
  async (accounting) => {
    const site = await startSite({ accounting });
    onTestFinished(site.stop);
    const run = await site.run({
      cluster: { ssh: "behind-jump" },
      jobs: { count: { sweep: 1500, run: 'echo "$MUSTER_TASK_INDEX $UID $SLURM_ARRAY_JOB_ID" >>ran' } },
    });

    expect(run.jobs.count).toMatchObject({ state: "succeeded", attempts: 1, tasks: { succeeded: 1500 } });
    const rows = run
      .read("ran")
      .trim()
      .split("\n")
      .map((row) => row.split(" ").map(Number));
    expect(rows.map(([index]) => index).sort((a, b) => a - b)).toEqual([...Array(1500).keys()]);
    expect(new Set(rows.map(([, uid]) => uid))).toEqual(new Set([account.uid]));
    // MaxArraySize is 1,001.
    expect(new Set(rows.map(([, , array]) => array)).size).toBe(2);
    expect(site.sshd.logins("jump")).toBeLessThan(5);
  },
);
