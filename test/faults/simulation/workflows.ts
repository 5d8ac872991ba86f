import type { Dice } from "./clock.ts";

/** The model of a node reads how long a job takes, and how many attempts fail, from this code. */
export const work = (seconds: number, failures = 0) => `sleep ${seconds}; test $MUSTER_ATTEMPT -gt ${failures}`;

function provision({ between, chance }: Dice) {
  const count = between(1, 2);
  const sizes = { count, min_count: between(0, count), instance_type: ["c7i.large", "c6i.large"] };
  return {
    ...sizes,
    idle_timeout: "10s",
    spot: chance(0.5),
    max_lifetime: chance(0.15) ? `${between(60, 150)}s` : "12h",
  };
}

function cluster(dice: Dice) {
  const { pick, chance, between } = dice;
  const site = chance(0.3) ? { ssh: "login" } : {};
  const slurm = { scheduler: "slurm", monitor: { period: "5s" } };
  return pick([
    () => site,
    () => site,
    () => ({ ...site, ...slurm }),
    () => ({ ...site, ...slurm, max_queued: between(2, 1000) }),
    () => ({ ...site, ...slurm, pack: { cpus: 2, allocations: between(1, 2) } }),
    () => ({ provision: provision(dice) }),
    () => ({ ...slurm, provision: provision(dice) }),
  ])();
}

/** A small graph on one or two clusters of any kind. */
export function drawWorkflow(dice: Dice) {
  const { pick, chance, between } = dice;
  const clusters = { a: cluster(dice), ...(chance(0.2) && { b: cluster(dice) }) };
  const jobs = {};
  for (let count = between(1, 4), n = 0; n < count; n++) {
    const earlier = Object.keys(jobs).filter((name) => !jobs[name].when);
    const swept = earlier.filter((name) => jobs[name].sweep);
    const job = {
      cluster: pick(Object.keys(clusters)),
      run: work(pick([0, 0, 2, 8, 20]), chance(0.2) ? between(1, 2) : 0),
    };
    if (swept.length > 0 && chance(0.5)) job.each = pick(swept);
    else if (chance(0.5)) job.sweep = between(2, 6);
    if (job.sweep && chance(0.2)) job.max_parallel = 2;
    // More than a page of tasks, and more than fits a command or a reply.
    if (job.sweep && !job.max_parallel && !clusters[job.cluster].scheduler && chance(0.03))
      Object.assign(job, { sweep: 520, run: work(0) });
    if (jobs[job.each]?.sweep.n.length > 500) job.run = work(0);
    job.needs = earlier.filter((name) => name !== job.each && chance(0.6));
    if (job.needs.length > 0 && !job.each && chance(0.15)) job.when = pick(["failure", "always"]);
    if (chance(0.4)) job.retry = between(1, 3);
    if (job.sweep) job.sweep = { n: Array.from({ length: job.sweep }, (_, value) => value) };
    if (chance(0.3)) job.outputs = [job.sweep || job.each ? `j${n}-\${{ sweep.n }}` : `j${n}`];
    if (job.outputs && chance(0.5)) job.publish = [{ path: job.outputs[0], to: "/published" }];
    if (chance(0.15)) job.revert = "true";
    jobs[`j${n}`] = job;
  }
  return { name: "drawn", clusters, jobs, on_failure: chance(0.15) ? "cancel" : "continue" };
}
