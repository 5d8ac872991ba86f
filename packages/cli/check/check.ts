import { type Finding, getCheck, postCheck } from "#core/api/checks";
import type { Submission } from "#core/api/submission";
import { redeem } from "#core/api/tickets";
import type { Cluster } from "#core/plan";
import { call } from "../client.ts";
import { lendEnvironment } from "../environment.ts";
import { exitCodes } from "../failure.ts";
import type { JsonOption, WorkflowOptions } from "../options.ts";
import { colours, note, print, printable, printJson } from "../output.ts";
import { readWorkflow } from "../reading.ts";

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
  const { findings } = await redeem<{ findings: Finding[] }>((ticket) =>
    ticket ? call(getCheck, { ticket }) : call(postCheck, { submission, cluster: cluster.name, waitSeconds }),
  );
  return findings;
}

function lineOf({ check, job, state, message, fix }: Finding): string {
  const text = printable(`${job ? `${job}: ` : ""}${message}${fix ? `\nFix: ${fix}` : ""}`);
  return `  ${marks[state]}  ${check.padEnd(9)}  ${text.replaceAll("\n", `\n${" ".repeat(22)}`)}`;
}
