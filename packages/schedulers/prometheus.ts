import { lean } from "./library.ts";
import script from "./prometheus.sh";
import { readRows } from "./replies.ts";
import type { Scheduler } from "./scheduler.ts";
import { sh } from "./shell-text.ts";
import { readRow } from "./slurm/rows.ts";

/** The values of the `job_status` metric, from 0. */
const states = [
  ...["BOOT_FAIL", "CANCELLED", "COMPLETED", "CONFIGURING", "COMPLETING", "FAILED", "NODE_FAIL", "PENDING"],
  ...["PREEMPTED", "REVOKED", "RUNNING", "SPECIAL_EXIT", "STOPPED", "SUSPENDED", "TIMEOUT"],
];

/** Reads states from a site's Prometheus. Submitting and cancelling still go to the scheduler. */
export function withPrometheus(scheduler: Scheduler, url: string): Scheduler {
  return {
    ...scheduler,
    query: (missing, ids) => sh`${{ code: lean(script) }}
ask_scheduler() {
${{ code: scheduler.query(missing, ids) }}
}
prometheus_query ${url.replace(/\/+$/, "")} ${missing}`,
    alarm: `@(${scheduler.alarm}|*[|]@(0|1|5|6|8|14)[|]prometheus)`,
    readQuery: (stdout) => [
      ...scheduler.readQuery(stdout.replace(/^.*\|prometheus$/gm, "")),
      ...readRows(stdout, ([name = "", id = "", code, source]) =>
        source === "prometheus" ? readRow([name, id, states[Number(code || Number.NaN)] ?? `${code}`]) : undefined,
      ),
    ],
  };
}
