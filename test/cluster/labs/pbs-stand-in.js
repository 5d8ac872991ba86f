// qsub, qstat, qselect and qdel as the manuals of OpenPBS and Torque describe them, on this machine.
// Called as: pbs-stand-in.js pbs|torque SPOOL COMMAND ARGUMENT... Each task is a JSON file in SPOOL.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const [self, flavour, spool, command, ...args] = process.argv.slice(1);
const server = "pbs-head-01.cluster.example.org";
const dialect = {
  pbs: { array: "J", position: "PBS_ARRAY_INDEX", status: "Exit_status", walltime: -29, size: "max_array_size" },
  torque: { array: "t", position: "PBS_ARRAYID", status: "exit_status", walltime: -11, size: "max_job_array_size" },
}[flavour];
const resources = {
  pbs: /^(select=\d+(:(ncpus|mpiprocs|ompthreads|ngpus)=\d+|:mem=\d+[mg]b)*|place=\w+|walltime=\d+:\d\d:\d\d)$/,
  torque: /^(nodes=\d+(:ppn=\d+)?(:gpus=\d+)?|mem=\d+[mg]b|(qos|advres)=\w+|walltime=\d+:\d\d:\d\d)$/,
}[flavour];
const maxArraySize = 4;

const load = (file) => JSON.parse(readFileSync(`${spool}/${file}`, "utf8"));
const tasks = () =>
  readdirSync(spool)
    .filter((file) => file.endsWith(".json"))
    .map(load);
const hasEnded = (task) => "FC".includes(task.state);
const matching = (id) => tasks().filter((task) => task.id === id || task.batch === id);
const deleted = (task) => existsSync(`${spool}/${task.id}.deleted`);

function save(task) {
  writeFileSync(`${spool}/${task.id}.${process.pid}`, JSON.stringify(task));
  renameSync(`${spool}/${task.id}.${process.pid}`, `${spool}/${task.id}.json`);
}

function fail(message, code = 1) {
  console.error(`${command}: ${message}`);
  process.exit(code);
}

function qsub() {
  const script = readFileSync(0, "utf8");
  const directives = [...script.matchAll(/^#PBS (.*)/gm)].flatMap(([, line]) => line.trim().split(/\s+/));
  const options = Object.fromEntries([..."ANSjoqr", dialect.array].map((letter) => [letter, { type: "string" }]));
  const { values } = parseArgs({
    args: [...directives, ...args],
    options: { ...options, h: { type: "boolean" }, l: { type: "string", multiple: true, default: [] } },
  });
  for (const resource of values.l) if (!resources.test(resource)) fail(`Unknown resource: ${resource}`);
  if (values.q === "full")
    fail(
      flavour === "pbs"
        ? "would exceed queue generic's per-user limit"
        : "submit error (Maximum number of jobs already in queue for user)",
    );
  if (values.q && values.q !== "workq") fail("Unknown queue", 170);

  const last = values[dialect.array] && Number(/^0-(\d+)(%\d+)?$/.exec(values[dialect.array])[1]);
  if (flavour === "pbs" && last === 0) fail("illegal -J value", 2);
  if (flavour === "pbs" && last && values.r === "n") fail("cannot submit non-rerunable Array Job", 2);
  if (last >= maxArraySize) fail("Array job exceeds server or queue size limit");

  let number = 4100;
  while (!mkdirSync(`${spool}/${++number}`, { recursive: true }));
  writeFileSync(`${spool}/${number}/script`, script);
  const batch = `${number}${last ? "[]" : ""}.${server}`;
  const limits = Object.fromEntries(values.l.map((resource) => resource.split(/=(.*)/)));
  for (let position = 0; position <= (last ?? 0); position++) {
    const id = batch.replace("[]", `[${position}]`);
    const name = last && flavour === "torque" ? `${values.N}-${position}` : values.N;
    save({ id, batch, number, name, limits, position: last && position, state: values.h ? "H" : "Q" });
    if (!values.h)
      spawn(process.execPath, [self, flavour, spool, "mom", id], { detached: true, stdio: "ignore" }).unref();
  }
  console.log(batch);
}

/** Runs a task from the home folder, with next to no environment. */
async function mom() {
  const [task] = matching(args[0]);
  const env = { PATH: "/usr/bin:/bin", PBS_JOBID: task.id, [dialect.position]: task.position };
  const job = spawn("/bin/bash", [`${spool}/${task.number}/script`], { cwd: process.env.HOME, env, detached: true });
  save({ ...task, state: "R" });
  const seconds = task.limits.walltime?.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) ?? Infinity;
  let status;
  const guard = setInterval(() => {
    const gone = !existsSync(spool) || deleted(task);
    if (!gone && process.uptime() < seconds) return;
    process.kill(-job.pid, status ? "SIGKILL" : "SIGTERM");
    status = gone ? 271 : dialect.walltime;
  }, 200);
  const [code] = await once(job, "exit");
  clearInterval(guard);
  save({ ...task, state: flavour === "pbs" ? "F" : "C", status: status ?? code });
}

function qstat() {
  if (args.includes("-B")) return console.log(`Server: ${server}\n    ${dialect.size} = ${maxArraySize}`);
  if (flavour === "torque" && args.includes("-x")) return console.log("<Data></Data>");
  for (const id of args.filter((word) => !word.startsWith("-"))) {
    const found = matching(id);
    const hidden = flavour === "pbs" && !args.includes("-x") && found.every(hasEnded);
    if (found.length === 0 || hidden) {
      console.error(found.length ? `qstat: ${id} Job has finished, use -x or -H` : `qstat: Unknown Job Id ${id}`);
      process.exitCode = found.length ? 35 : 153;
    } else if (id.includes("[]") && !args.includes("-t")) {
      show({ ...found[0], id, state: "B" });
    } else {
      found.forEach(show);
    }
  }
}

function show({ id, batch, name, state, status, limits }) {
  const attributes = {
    Job_Name: name,
    "resources_used.walltime": new Date().toISOString(),
    job_state: state === "F" && id !== batch ? "X" : state,
    ...Object.fromEntries(Object.entries(limits).map(([key, value]) => [`Resource_List.${key}`, value])),
    Variable_List: `PBS_O_HOME=/home/someone,seed=005,PBS_O_PATH=${"/opt/bin:".repeat(20)}`,
    ...(status !== undefined && { [dialect.status]: status }),
  };
  const fold = (line) => line.match(/.{1,78}/g).join("\n\t");
  console.log(
    `Job Id: ${id}\n${Object.entries(attributes)
      .map(([key, value]) => fold(`    ${key} = ${value}`))
      .join("\n")}\n`,
  );
}

function qselect() {
  const listed = tasks().filter((task) => flavour === "torque" || !hasEnded(task));
  for (const batch of new Set(listed.map((task) => task.batch))) console.log(batch);
}

function qdel() {
  for (const task of args.flatMap(matching)) {
    writeFileSync(`${spool}/${task.id}.deleted`, "");
    if (task.state === "H") save({ ...task, state: flavour === "pbs" ? "F" : "C" });
  }
}

if (command !== "mom" && existsSync(`${spool}/down`)) fail(`cannot connect to server ${server} (errno=111)`, 255);
await { qsub, qstat, qselect, qdel, mom }[command]();
