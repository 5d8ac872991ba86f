import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { Scratch, until } from "#test/support/muster";
import { startSlurm } from "./slurm.ts";
import { startSshd } from "./sshd.ts";

/** Shell code that waits for a site's `mark`. */
export const awaitMark = (name) => `until [[ -e ~/${name} ]]; do sleep 0.1; done`;

/** A user's whole setting: the CLI here, and Slurm (or another `lab`) behind a login node. */
export async function startSite({ lab, scheduler = "slurm", env = {}, ...slurmOptions } = {}) {
  const queue = lab ?? (await startSlurm(slurmOptions));
  const sshd = await startSshd({ env: { ...queue.clientEnv, ...env } });
  const muster = new Scratch();
  Object.assign(muster.env, sshd.clientEnv);
  const cluster = { scheduler, ssh: "login", monitor: { period: "1s" } };
  let workflows = 0;

  /** Writes a workflow for this site, whose `cluster` key is laid over the site's, and gives its file's name. */
  function write({ cluster: settings, ...workflow }) {
    const file = `workflow-${++workflows}.json`;
    muster.write({ [file]: JSON.stringify({ clusters: { lab: { ...cluster, ...settings } }, ...workflow }) });
    return file;
  }

  async function start(workflow, ...args) {
    const file = typeof workflow === "string" ? workflow : write(workflow);
    const started = await muster.run(["run", file, "--detach", "--json", ...args]);
    if (started.code !== 0) throw new Error(`The run did not start: ${started.stderr}${started.stdout}`);
    const { id } = started.json;
    const status = () => muster.json(["status", id]);
    const reaches = (check) => until(async () => [await status()].find(check), 120_000);
    const queued = async (states) => (await queue.queue(states)).filter((job) => job.name.includes(id));
    const ended = async () => ({ ...withFiles(await muster.json(["status", id, "--watch"])), queued });
    return { id, status, reaches, queued, ended };
  }

  /** The view of a run that has ended, with a way to read its folder and its logs. */
  function withFiles(view) {
    const { workdir } = Object.values(view.clusters)[0];
    const read = (path) => readFileSync(`${workdir}/${path}`, "utf8");
    const log = async (job, ...args) => (await muster.run(["logs", view.id, job, ...args])).stdout;
    return { ...view, workdir, read, log };
  }

  /** Stands between Muster and one of Slurm's commands, which is `real`, for the length of a test. */
  function wrap(command, script) {
    sshd.install(command, `real() { /usr/bin/${command} "$@"; }\n${script}`);
    onTestFinished(() => rmSync(`${sshd.bin}/${command}`));
  }

  /** A test and its jobs signal each other by files in the account's home. */
  const marked = (name) => until(() => existsSync(`${sshd.home}/${name}`), 120_000);
  const mark = (name) => writeFileSync(`${sshd.home}/${name}`, "");

  async function stop() {
    await muster.dispose();
    await sshd.stop();
    await queue.stop();
  }

  const run = async (...args) => (await start(...args)).ended();
  return { slurm: queue, sshd, muster, cluster, write, start, run, wrap, mark, marked, stop };
}
