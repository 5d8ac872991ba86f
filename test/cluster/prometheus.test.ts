import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { account, freePort, Lab, until } from "./labs/lab.ts";
import { awaitMark, startSite } from "./labs/site.ts";

const site = await startSite();
const lab = new Lab();
const codes = { CANCELLED: 1, COMPLETED: 2, COMPLETING: 4, FAILED: 5, PENDING: 7, RUNNING: 10 };

/** Stands in for a site's exporter. */
const exporter = createServer(async (_, response) => {
  const series = (await site.slurm.queue("all")).map(
    ({ id, name, state }) =>
      `job_status{jobid="${id}",name="${name}",username="${account.username}"} ${codes[state] ?? 7}\n`,
  );
  response.setHeader("Content-Type", "text/plain; version=0.0.4").end(series.join(""));
});
await once(exporter.listen(0, "127.0.0.1"), "listening");

const port = await freePort();
const targets = [`127.0.0.1:${exporter.address().port}`];
const scraping = { job_name: "login", scrape_interval: "1s", static_configs: [{ targets }] };
writeFileSync(lab.path("prometheus.yml"), JSON.stringify({ scrape_configs: [scraping] }));
const command = [
  "prometheus",
  "--config.file=prometheus.yml",
  "--storage.tsdb.path=data",
  `--web.listen-address=127.0.0.1:${port}`,
];
await lab.up("prometheus", command, port);

afterAll(async () => {
  await lab.stop();
  exporter.close().closeAllConnections();
  await site.stop();
});

const cluster = { monitor: { period: "1s", prometheus: `http://127.0.0.1:${port}/` } };

test("job states come from Prometheus, with squeue of no use", async () => {
  site.wrap("squeue", '[[ $* != *--states=all* ]] && real "$@"');
  const held = { resources: { flags: ["--hold"] }, run: "true" };
  const started = await site.start({ cluster, jobs: { dropped: held, kept: { ...held, sweep: 2 } } });
  await until(async () => (await started.queued()).length === 3);
  for (const { id, name } of await started.queued()) {
    await site.slurm.run(...(name.startsWith("dropped") ? ["scancel"] : ["scontrol", "release"]), id);
  }

  const { jobs } = await started.ended();
  expect(jobs).toMatchObject({ dropped: { reason: "cancelled" }, kept: { tasks: { succeeded: 2 } } });
});

test("a Prometheus that is down changes no job", async () => {
  const started = await site.start({ cluster, jobs: { long: { run: awaitMark("go") } } });
  await started.reaches(({ jobs }) => jobs.long.state === "running");
  await lab.down("prometheus");
  await started.reaches(({ clusters }) => clusters.lab.unreachableSince);
  site.mark("go");
  expect((await started.ended()).jobs.long).toMatchObject({ state: "succeeded", attempts: 1 });
});
