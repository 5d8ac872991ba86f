import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { unpackPlatform } from "./sst/unpack.js";

const tools = fileURLToPath(new URL("sst", import.meta.url));

/** Production with every default, and a stage with every option. */
const stages = {
  production: {},
  lab: {
    MUSTER_SUBNETS: "subnet-0a, subnet-0b",
    MUSTER_INSTANCE_PROFILES: "solver",
    MUSTER_BUCKETS: "results",
    MUSTER_NETWORKS: "10.20.0.0/16",
    MUSTER_ALARM_EMAILS: "hpc@example.edu",
  },
};

function install() {
  if (process.platform !== "linux") throw new Error("The deploy suite reads SST's Linux program, so it needs Linux.");
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"], { cwd: tools });
  rmSync(join(tools, ".sst"), { recursive: true, force: true });
  unpackPlatform(join(tools, `node_modules/sst-linux-${process.arch}/bin/sst`), join(tools, ".sst/platform"));
}

/** The calls of the end-to-end suite. It is run here unless `MUSTER_TRACE` names the trace of a run just made. */
function traceOfSuite(folder) {
  if (process.env.MUSTER_TRACE && existsSync(process.env.MUSTER_TRACE)) return process.env.MUSTER_TRACE;
  const env = { ...process.env, MUSTER_TRACE: join(folder, "trace.jsonl") };
  execFileSync("npx", ["vitest", "run", "--project", "e2e"], { env, stdio: "inherit" });
  return env.MUSTER_TRACE;
}

export function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "muster-deploy-"));
  process.once("exit", () => rmSync(folder, { recursive: true }));
  install();
  for (const [stage, options] of Object.entries(stages)) {
    const env = { PATH: process.env.PATH, HOME: folder, AWS_EC2_METADATA_DISABLED: "true", ...options };
    execFileSync(process.execPath, [join(tools, "evaluate.js"), stage, folder], { env, stdio: "inherit" });
    const stack = JSON.parse(readFileSync(join(folder, `${stage}.json`), "utf8"));
    project.provide(stage, { ...stack, bundles: join(folder, "bundles") });
  }
  project.provide("trace", traceOfSuite(folder));
}
