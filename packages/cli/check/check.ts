import { setTimeout } from "node:timers/promises";
import { type Finding, getCheck, postCheck } from "#core/api/checks";
import type { Submission } from "#core/api/submission";
import type { Cluster } from "#core/plan";
import { call } from "../client.ts";
import { exitCodes } from "../failure.ts";
import type { JsonOption, WorkflowOptions } from "../options.ts";
import { colours, note, print, printable, printJson } from "../output.ts";
import { readWorkflow } from "../reading.ts";
import { lendEnvironment } from "../submitting.ts";

/** Past the wait in the queue: by then the command has been delivered and has timed out, or was lost. */
const patienceSeconds = 1000;

const marks = { ok: colours.green("ok     "), untried: colours.yellow("untried"), failed: colours.red("failed ") };

export async function check(file: string, options: WorkflowOptions & JsonOption & { wait: number }): Promise<void> {
  const { submission, plan } = await readWorkflow(file, options);
  const environment = await lendEnvironment();
  if (!options.json) note(`Checking ${Object.keys(plan.clusters).join(", ")}…`);
  const checks = Object.values(plan.clusters).map(async (cluster) => {
    const findings = await findingsOf({ ...submission, environment }, cluster, options.wait);
    if (!options.json) print([colours.bold(cluster.name), ...findings.map(lineOf)].join("\n"));
    return [cluster.name, findings] as const;
  });
  const results = await Promise.all(checks);

  const ok = results.every(([, findings]) => findings.every(({ state }) => state !== "failed"));
  if (options.json) printJson({ ok, clusters: Object.fromEntries(results) });
  if (!ok) process.exitCode = exitCodes.failed;
}

async function findingsOf(submission: Submission, cluster: Cluster, waitSeconds: number): Promise<Finding[]> {
  if (cluster.provision) return [{ check: "reachable", state: "untried", message: "It exists only during a run." }];
  const ticket = await call(postCheck, { submission, cluster: cluster.name, waitSeconds });
  const deadline = Date.now() + (waitSeconds + patienceSeconds) * 1000;
  for (let pauseMs = 50; Date.now() < deadline; pauseMs = Math.min(pauseMs * 1.3, 1000)) {
    await setTimeout(pauseMs);
    const { findings } = await call(getCheck, ticket);
    if (findings) return findings;
  }
  return [{ check: "reachable", state: "failed", message: "The check never came back.", fix: "Run it again." }];
}

function lineOf({ check, job, state, message, fix }: Finding): string {
  const text = printable(`${job ? `${job}: ` : ""}${message}${fix ? `\nFix: ${fix}` : ""}`);
  return `  ${marks[state]}  ${check.padEnd(9)}  ${text.replaceAll("\n", `\n${" ".repeat(22)}`)}`;
}
