import { z } from "zod";
import { limits } from "../limits.ts";
import { envName, identifier, valueName } from "../names.ts";
import {
  choice,
  code,
  flag,
  integer,
  line,
  list,
  map,
  matching,
  named,
  orEmpty,
  secret,
  size,
  template,
  text,
  time,
  webUrl,
} from "./fields.ts";
import { ResourceFields } from "./resources.ts";

const remote = matching(/^(s3|https?):\/\/[^\s/]+/, "an s3:// or https:// URL");
const attempts = integer(1, 1000).describe("Attempts in all, the first included");

export const EnvFields = orEmpty(named(envName, z.union([template, secret])));

export const FileFields = list(
  z.union([
    text,
    map({
      from: remote.describe("What to download"),
      to: text.optional().describe("Its path in the run's folder. Default: the URL's last part"),
    }),
  ]),
);

const Role = map({
  run: code.describe("Shell code that each member runs"),
  count: integer(1, 10_000).optional().describe("How many members. Default: 1"),
  resources: map({ cpus: integer(1), gpus: integer(0), memory: size })
    .partial()
    .optional()
    .describe("For each member"),
  ports: named(identifier, integer(1, 1000)).optional().describe("How many free ports each member gets, by label"),
  min_succeeded: integer(1).optional().describe("The job succeeds once this many members have"),
  min_failed: integer(1).optional().describe("The job fails once this many members have. Default: 1"),
});

const Ckan = map({
  url: webUrl.describe("The CKAN site"),
  dataset: template.describe("The dataset's name or id"),
  token: secret.describe("The API token"),
  name: template.optional().describe("The resource's name. Default: the file's path"),
  description: template.optional().describe("The resource's description"),
  header: matching(/^[\w-]+$/, "a header's name")
    .optional()
    .describe("Carries the token. Default: Authorization"),
  overflow: remote.optional().describe("Where a file goes that CKAN finds too large; CKAN then gets a link"),
});

const Publish = map({
  path: template.describe("A file, folder or glob, relative to dir"),
  to: template.optional().describe("An s3:// URL, an https:// URL to PUT to, or a folder on the cluster"),
  ckan: Ckan.optional().describe("A CKAN dataset, in place of to"),
});

const Retry = map({
  attempts,
  on: list(choice("exit", "timeout", "out-of-memory", "node-failure", "preempted", "lost", "missing-output", "setup"))
    .optional()
    .describe("The reasons to retry. Default: all"),
  memory: size.optional().describe("Grow memory up to this, after running out of it"),
  time: time.optional().describe("Grow the time limit up to this, after a timeout"),
});

const Container = map({
  image: line.describe("A docker:// or other URL, or the path of a SIF file"),
  volumes: list(line).optional().describe("Folders to bind, as source[:target[:ro]]"),
  home: line.optional().describe("The home folder inside the container"),
  shm: size.optional().describe("The size of /dev/shm"),
  auth: secret.optional().describe("The registry's user:password"),
});

export const JobFields = map({
  run: code.describe("Shell code, run by bash with -eo pipefail"),
  needs: list(line).describe("Jobs that must succeed first; their outputs are brought over"),
  resources: orEmpty(ResourceFields).describe("What each task asks for"),
  cluster: line.describe("Where it runs. Optional when there is one cluster"),
  script: line.describe("A batch script in place of run, relative to the run's folder; its own directives count"),
  args: z.array(text).describe("The script's arguments"),
  roles: named(identifier, Role).describe("Groups of members that start together, in place of run"),
  each: line.describe("A job whose sweep this one shares; each task waits only for its partner"),
  when: choice("success", "failure", "always").describe("Which outcome of its needs starts it. Default: success"),
  sweep: z
    .union([text, named(valueName, list(text)), z.array(named(valueName, text))])
    .describe("A count, a map of lists, a list of maps, or the path of a CSV or TSV table"),
  max_parallel: integer(1, limits.tasks).describe("The most tasks to run at once"),
  dir: template.describe("The folder to start in, inside the run's folder"),
  env: EnvFields.describe("Variables, over the workflow's"),
  modules: list(line).describe("Environment modules to load"),
  mpi: flag.describe("Every rank runs all of run"),
  container: z.union([line, Container]).describe("Run in Apptainer or Singularity"),
  retry: z.union([attempts, Retry]).describe("The number of attempts in all, or a policy"),
  bootstrap: code.describe("Shell code that runs on the head before the cluster's first job"),
  revert: code.describe("Shell code that runs on the head after the cluster's last job, whatever the outcome"),
  files: FileFields.describe("Files to copy into the run's folder, beside the workflow's"),
  outputs: list(template).describe("Files, folders or globs that each task must leave, relative to dir"),
  publish: list(Publish).describe("Where results go when the job succeeds"),
}).partial();

export type JobFields = z.output<typeof JobFields>;
