import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startSlurm } from "#test/cluster/labs/slurm";
import { startSshd } from "#test/cluster/labs/sshd";
import { blueprint, heatTemplate, job, manager } from "#test/support/importing";
import { Scratch } from "#test/support/muster";

/** Writes the batch script, whose own lines say where and how large it runs. */
const bootstrap = `#!/bin/bash
cat > "$1.script" <<END
#!/bin/bash
#SBATCH -p $2
#SBATCH -n 2
#SBATCH -t 00:01:00

# DYNAMIC VARIABLES

echo "\\$1 \\$SLURM_JOB_PARTITION \\$SLURM_NTASKS \\$CFY_JOB_NAME \\$SCALE_COUNT \\$SCALE_MAX" > "\\$CURRENT_WORKDIR/$1\\$SCALE_INDEX.test"
END
`;

const s = new Scratch({
  "up.sh": bootstrap,
  "down.sh": 'rm "$1.script"',
  "pull.sh": 'touch "$1"',
  "mpi.yaml": heatTemplate,
});
const slurm = await startSlurm();
const sshd = await startSshd({ env: slurm.clientEnv });

beforeAll(() => {
  Object.assign(s.env, sshd.clientEnv);
  sshd.install("module", "true");
  for (const runtime of ["apptainer", "singularity"]) {
    sshd.install(runtime, 'until [[ $1 == *.sif ]]; do shift; done; INSIDE=$(basename "$1") exec "${@:2}"');
  }
});

afterAll(async () => {
  await s.dispose();
  await sshd.stop();
  await slurm.stop();
});

const sized = { partition: "main", nodes: 1, tasks: 1, tasks_per_node: 1, max_time: "00:01:00" };

function batch(name, options = {}, after = []) {
  const deployment = { bootstrap: "up.sh", revert: "down.sh", inputs: [name, "main"] };
  return job({ type: "SBATCH", command: `${name}.script word`, ...options }, { deployment, after });
}

/** Runs a blueprint, and gives what it left in its folder beside the scripts that it was sent. */
async function filesLeftBy(name, jobs, credentials = { host: "login" }) {
  s.write({
    [`${name}.yaml`]: blueprint({ hpc: manager({ credentials, job_prefix: "p_", workdir_prefix: name }), ...jobs }),
  });
  const { code, stderr, json } = await s.run(["run", `${name}.yaml`, "--json"]);
  expect(code, stderr).toBe(0);
  const { workdir } = json.clusters.hpc;
  expect(workdir).toBe(`${sshd.home}/${name}_${json.id}`);
  const left = readdirSync(workdir).filter((file) => !/^\.muster$|\.(sh|sif)$/.test(file));
  return Object.fromEntries(left.map((file) => [file, s.read(workdir, file).trim()]));
}

test("an SBATCH job runs the script that its bootstrap wrote, and revert removes it", async () => {
  expect(await filesLeftBy("sbatch", { one: batch("one") })).toEqual({ "one.test": "word main 2 p_one" });
});

test("an SRUN job starts each task through a tunnel, and its redirect gathers them all", async () => {
  const ranks = job({
    type: "SRUN",
    command: "printenv SLURM_PROCID | sort > $CURRENT_WORKDIR/ranks",
    ...sized,
    nodes: 2,
    tasks: 2,
  });
  const before = sshd.logins("jump");
  expect(await filesLeftBy("srun", { ranks }, { host: "inner", tunnel: { host: "jump" } })).toEqual({ ranks: "0\n1" });
  expect(sshd.logins("jump")).toBeGreaterThan(before);
});

test("a scaled script with pre and variables in its command keeps its own directives", async () => {
  const wide = batch("wide", {
    command: "wide.script $WORD$SCALE_INDEX",
    pre: ["export WORD=w"],
    scale: 2,
    scale_max_in_parallel: 1,
  });
  expect(await filesLeftBy("scale", { wide })).toMatchObject({
    "wide0.test": "w0 main 2 p_wide 2 1",
    "wide1.test": "w1 main 2 p_wide 2 1",
  });
});

test("four scaled jobs, two of them in Singularity, run in order", async () => {
  const boxed = (command) =>
    job(
      {
        ...sized,
        pre: ["module load singularity"],
        image: "$CURRENT_WORKDIR/box.sif",
        volumes: ["/mnt"],
        command,
        scale: 2,
      },
      { type: "hpc.nodes.SingularityJob", deployment: { bootstrap: "pull.sh", inputs: ["box.sif"] }, after: ["first"] },
    );
  const files = await filesLeftBy("four", {
    first: batch("first", { scale: 3 }),
    second: boxed("cp first2.test second$SCALE_INDEX.$INSIDE.test"),
    third: boxed("printenv INSIDE > third$SCALE_INDEX.test"),
    fourth: batch("fourth", { scale: 2 }, ["second", "third"]),
  });
  const [first, fourth] = ["word main 2 p_first 3 3", "word main 2 p_fourth 2 2"];
  expect(files).toEqual({
    ...{ "first0.test": first, "first1.test": first, "first2.test": first },
    ...{
      "second0.box.sif.test": first,
      "second1.box.sif.test": first,
      "third0.test": "box.sif",
      "third1.test": "box.sif",
    },
    ...{ "fourth0.test": fourth, "fourth1.test": fourth },
  });
});

test("a Heat template runs an MPI rank on the master and on each worker", async () => {
  const env = { OMPI_ALLOW_RUN_AS_ROOT: "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1" };
  const args = ["run", "mpi.yaml", "-i", "label=ring", "-i", "picture=debian", "--json"];
  const { code, stderr, json } = await s.run(args, { env });
  expect(code, stderr).toBe(0);
  const { stdout } = await s.run(["logs", json.id, "hello"]);
  expect(stdout.match(/^rank \d of \d/gm).sort()).toEqual(["rank 0 of 3", "rank 1 of 3", "rank 2 of 3"]);
});
