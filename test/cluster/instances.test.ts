import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { onDemand } from "#test/support/on-demand";
import { namespaceCloud } from "./labs/instance/cloud.ts";

const ranks = String.raw`
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int rank, length, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Get_processor_name(host, &length);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%s %d\n", host, sum);
  return MPI_Finalize();
}`;

const build = { run: `mpicc -x c -o ranks - <<'C'${ranks}\nC` };

/** Starts a run whose last job waits, so that the nodes can be looked at until `finish`. */
async function held(context, provision, jobs, cluster?) {
  const { fleet, asRoot } = await namespaceCloud(context);
  const hold = { needs: Object.keys(jobs), run: "until [[ -e go ]]; do sleep 0.2; done" };
  const id = await fleet.start(onDemand(provision, { ...jobs, hold }, cluster));
  const until = (test) => fleet.follow(id, test);
  const on = async (name, script) => {
    const { instanceId } = (await fleet.nodes()).findLast((node) => node.name === name);
    const { stdout, stderr } = await asRoot(instanceId, `cd /muster/runs/*; ${script}`);
    return stdout + stderr;
  };
  async function finish() {
    await on("c", "touch go");
    const { state } = await fleet.follow(id);
    expect([state, fleet.alive()]).toEqual(["succeeded", []]);
  }
  return { fleet, until, on, finish, done: () => until(({ jobs }) => jobs.hold.state === "running") };
}

describe.concurrent("instances that run the real boot scripts", () => {
  test("form a cluster where mpirun works from the host file, and a job's ranks span its nodes", async (context) => {
    const { fleet, on, done, finish } = await held(
      context,
      { count: 2, max_lifetime: "2h", setup: 'echo "$(id -un) $(uname -n)" > /tmp/set-up' },
      {
        build,
        plain: {
          needs: ["build"],
          run: 'mpirun --hostfile "$MUSTER_HOSTFILE" -n 3 --map-by node --bind-to none ./ranks > plain',
        },
        placed: {
          needs: ["plain"],
          mpi: true,
          resources: { nodes: 3, ranks: 6 },
          run: "./ranks >> placed.$(uname -n)",
        },
        ssh: { run: "for node in c c-st-1 c-st-2; do ssh -o BatchMode=yes $node cat /tmp/set-up; done > set-up" },
      },
    );
    await done();
    expect(await on("c", "sort plain")).toBe("c 3\nc-st-1 3\nc-st-2 3\n");
    expect(await on("c", "sort placed.* | uniq -c | xargs")).toBe("2 c 15 2 c-st-1 15 2 c-st-2 15\n");
    expect(await on("c", "cat set-up")).toBe("muster c\nmuster c-st-1\nmuster c-st-2\n");
    expect(await on("c", "find . ! -user muster; ls /etc/sudoers.d | grep muster")).toBe("");

    const worker = (await fleet.nodes())[2];
    const spec = JSON.parse(await on("c-st-2", "cat /var/lib/muster/node_spec.json"));
    expect(spec.compute).toMatchObject({ hostname: "c-st-2", address: worker.address });
    expect(await on("c-st-1", "getent hosts c-st-2 | xargs")).toBe(`${worker.address} c-st-2\n`);
    expect(await on("c-st-2", "cat /run/shutdown-minutes")).toMatch(/^\+1[01]\d\n$/);

    const key = (await on("c", "cat /muster/home/.ssh/id_ed25519")).split("\n")[3];
    const commands = fleet.inputsOf("SendCommand").map(({ Parameters }) => Parameters.parts[0].split(":")[1]);
    const userData = fleet.instances().map(({ id }) => readFileSync(`${fleet.home}/nodes/${id}/user-data`));
    expect(key).toHaveLength(70);
    expect(`${userData}${commands.map((code) => Buffer.from(code, "base64"))}`).not.toContain(key);

    const another = "sed 's/^marker=.*/marker=muster-another-run/' /var/lib/cloud/scripts/per-boot/muster.sh | bash";
    expect(await on("c-st-1", another)).toContain("not the instance that the script was made for");
    await finish();
  });

  test("form a Slurm cluster that grows for a sweep, survives losing a worker, and runs MPI across nodes", async (context) => {
    const run = "until [[ -e open ]]; do sleep 0.2; done; echo $MUSTER_TASK_INDEX >> ran.$MUSTER_TASK_INDEX";
    const { fleet, on, until, done, finish } = await held(
      context,
      { count: 2, min_count: 1 },
      {
        build,
        sweep: { needs: ["build"], sweep: 6, resources: { cpus: 2 }, run },
        placed: { needs: ["sweep"], mpi: true, resources: { nodes: 3 }, run: "./ranks >> placed.$(uname -n)" },
      },
      { scheduler: "slurm", monitor: { period: "1s" } },
    );
    await until(({ jobs }) => jobs.sweep.tasks.running === 3);
    expect(await on("c", "sinfo -h -N -o '%N %T'")).toBe("c allocated\nc-dy-1 allocated\nc-st-1 allocated\n");

    await on("c-dy-1", "(sleep 1; shutdown -h now) &");
    const isReplaced = ({ jobs }) => fleet.instances().length === 4 && jobs.sweep.attempts > 1;
    await until((view) => isReplaced(view) && view.jobs.sweep.tasks.running === 3);
    await on("c", "touch open");
    await done();
    expect(await on("c", "cat ran.* | xargs")).toBe("0 1 2 3 4 5\n");
    expect(await on("c", "sort placed.*")).toBe("c 3\nc-dy-1 3\nc-st-1 3\n");
    await finish();
  });
});
