import { getLog } from "#core/api/logs";
import { postResume } from "#core/api/resume";
import { getRuns, getTasks, pollRun, postCancel, RunPath } from "#core/api/runs";
import type { Calls } from "#web/api";
import { call } from "../client.ts";
import { findTasks } from "../runs/find.ts";
import { firstFiles } from "./manifest.ts";
import { resumeUnchanged } from "./resume.ts";
import { readTail } from "./tails.ts";

/** The page reaches the stack through these alone, so its token cannot start a workflow of the holder's own. */
export const calls: { [Name in keyof Calls]: (request: unknown) => ReturnType<Calls[Name]> } = {
  runs: async (request) => (await call(getRuns, getRuns.request.parse(request))).runs,
  run: (request) => call(pollRun, pollRun.request.parse(request)),
  tasks: (request) => {
    const { id, job } = getTasks.request.parse(request);
    return findTasks(id, job);
  },
  files: (request) => firstFiles(RunPath.parse(request).id),
  log: (request) => {
    const { id, job, task, stream } = getLog.request.parse(request);
    return readTail({ id, job, task, stream });
  },
  resume: (request) => {
    const { id, dryRun } = postResume.request.parse(request);
    return resumeUnchanged(id, dryRun);
  },
  cancel: (request) => call(postCancel, postCancel.request.parse(request)),
};
