// precompile.js BUNDLE: saves V8's compiled code for the daemon, to shorten its start. Node 20 has no such cache.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Script } from "node:vm";
import { MemoryLevel } from "memory-level";

const [, , bundle] = process.argv;
const script = new Script(readFileSync(bundle, "utf8"), { filename: basename(bundle) });
const { createStack, application } = script.runInThisContext()(createRequire(import.meta.url));

// A function is compiled when it is first called, so a simulated run comes first.
const home = mkdtempSync(join(tmpdir(), "muster-build-"));
const stack = createStack(application, { home, ticksAtOnce: false, level: new MemoryLevel({ valueEncoding: "json" }) });
const body = JSON.stringify({ workflow: "jobs: { a: { run: a } }", simulate: true });
const { id } = JSON.parse((await stack.request({ method: "POST", url: "/runs", body })).body);
const stateOfRun = async () => JSON.parse((await stack.request({ method: "GET", url: `/runs/${id}` })).body).state;
for (let tries = 0; tries < 200 && (await stateOfRun()) === "running"; tries++) await sleep(10);
stack.kill();
rmSync(home, { recursive: true });

writeFileSync(`${bundle}.${process.version}-${process.arch}`, script.createCachedData());
