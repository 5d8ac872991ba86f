import type { Job, Plan } from "./plan.ts";

function namesIn(values: (object | string | undefined)[]): string[] {
  const names = values.flatMap((value) => (typeof value === "object" && "secret" in value ? String(value.secret) : []));
  return [...new Set(names)];
}

/** The secrets that jobs need on their cluster. No other ever goes there. */
export const secretsOfJobs = (jobs: Job[]) =>
  namesIn(jobs.flatMap(({ env, container }) => [...Object.values(env), container?.auth]));

export const secretsOn = ({ jobs }: Plan, cluster: string) =>
  secretsOfJobs(jobs.filter((job) => job.cluster === cluster));

export function secretsOfPlan({ jobs, notify }: Plan): string[] {
  const tokens = jobs.flatMap(({ publish }) =>
    publish.map((entry) => ("ckan" in entry ? entry.ckan.token : undefined)),
  );
  return [...new Set([...secretsOfJobs(jobs), ...namesIn([...tokens, ...notify])])];
}

/** Where the local stack finds a secret, in the submitter's environment. */
export const secretVariable = (name: string) => `MUSTER_SECRET_${name.toUpperCase().replace(/[^A-Z0-9]/g, "_")}`;

/** Under the run's folder, which two clusters on one file system share. */
export const secretsPath = (cluster: string) => `.muster/secrets/${cluster}`;
