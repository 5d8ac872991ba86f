import { afterAll, expect, test } from "vitest";
import { repository, scratch } from "#test/support/muster";
import { account, asAccountSeeing } from "./labs/lab.ts";
import { startSite } from "./labs/site.ts";

const site = await startSite();
site.muster.write({ "clusters.json": JSON.stringify({ lab: site.cluster }) });
afterAll(site.stop);

async function runExample(name, ...args) {
  const run = await site.run(`${repository}/examples/${name}/workflow.yaml`, "--clusters", "clusters.json", ...args);
  expect(run).toMatchObject({ state: "succeeded" });
  expect(Object.values(run.clusters)).toMatchObject([{ scheduler: "slurm" }]);
  return run;
}

test("the primes are found by a user who works on the login node", async () => {
  const muster = scratch();
  Object.assign(muster.env, site.slurm.clientEnv, { USER: account.username });
  await site.slurm.run("chown", "-R", `${account.uid}:${account.gid}`, muster.root);
  // The checkout may lie in a folder that only root can enter.
  const mounted = site.slurm.accountFolder("checkout");
  const under = asAccountSeeing({ [mounted]: repository });
  const checkout = under.length > 0 ? mounted : repository;
  const args = [
    "run",
    `${checkout}/examples/primes/workflow.yaml`,
    "--clusters",
    `${checkout}/examples/primes/slurm.yaml`,
  ];
  const run = await muster.json(args, { under, cli: `${checkout}/dist/muster.js` });

  expect(run.state).toBe("succeeded");
  expect(muster.read(muster.home, "muster/primes/summary.txt")).toBe(
    "78498 primes up to 1000000; the largest is 999983\n",
  );
  expect((await site.slurm.queue("all")).filter((job) => job.name.includes(run.id))).toHaveLength(10);
});

test("the sample sheet gives a row for each sample, spelled as it was", async () => {
  const summary = (await runExample("sample-sheet")).read("summary.tsv");
  expect(summary).toMatch(/^sample.*\n001\tcontrol\t3\t.*\n002\tcontrol\t2\t.*\n007\theat shock, 2 h\t3\t.*\n$/);
});

test("the MPI campaign converges on two nodes", async () => {
  const run = await runExample("mpi-campaign", "-i", "nodes=2");
  expect(run.read("convergence.csv")).toBe("cells,ranks,error\n10,2,8.33e-04\n100,2,8.33e-06\n1000,2,8.33e-08\n");
});

test("the training finds the line, with members on two nodes", async () => {
  const best = JSON.parse((await runExample("training", "-i", "trainers=3")).read("best.json"));
  expect(best).toMatchObject({ rate: 0.3, trainers: 3, slope: expect.closeTo(3), offset: expect.closeTo(2) });
});
