import { readFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { repository } from "#test/support/muster";
import { startRegistry } from "./labs/registry.ts";
import { startSite } from "./labs/site.ts";

const login = "reader:pa$$ word:1";
const registry = await startRegistry(login);
const site = await startSite({ nodes: 3, env: registry.clientEnv });
site.muster.env.MUSTER_SECRET_REGISTRY = login;
site.muster.write({ "integrate.c": readFileSync(`${repository}/examples/mpi-campaign/integrate.c`) });
afterAll(() => Promise.all([site.stop(), registry.stop()]));

describe("MPI", () => {
  const build = { files: ["integrate.c"], run: "mpicc -o integrate integrate.c -lm" };
  const container = { image: registry.sandbox, volumes: ["/usr", "/etc"] };
  const solve = 'echo "$SLURMD_NODENAME $(cat /whereabouts)" >>$MUSTER_JOB.ranks; ./integrate 10 $MUSTER_JOB';

  test("a program on two nodes has a world of two, in and out of a container", async () => {
    const job = { needs: ["build"], resources: { nodes: 2 }, mpi: true, run: solve };
    const byHand = { ...job, mpi: false, run: "$MUSTER_MPIRUN ./integrate 10 by-hand" };
    const run = await site.run({ jobs: { build, bare: job, boxed: { ...job, container }, byHand } });

    for (const result of ["bare", "boxed", "by-hand"]) expect(run.read(result)).toMatch(/^10,2,/);
    expect(run.read("bare.ranks").split("\n").sort()).toEqual(["", "n1 ", "n2 "]);
    expect(run.read("boxed.ranks").split("\n").sort()).toEqual(["", "n1 inside", "n2 inside"]);
  });

  test.each([
    ["a cluster's own launcher", { mpi_launcher: "mpirun --bind-to none" }, { nodes: 2 }],
    ["a shell cluster", { scheduler: "shell" }, { ranks: 2 }],
  ])("%s gives a world of two", async (_, cluster, resources) => {
    const run = await site.run({
      cluster,
      jobs: { build, bare: { needs: ["build"], resources, mpi: true, run: solve } },
    });
    expect(run.read("bare")).toMatch(/^10,2,/);
  });
});

describe("containers", () => {
  test("tasks that start together pull an image once, with a secret's login, and keep the job's variables", async () => {
    const container = {
      image: registry.image,
      auth: { secret: "registry" },
      shm: "1M",
      home: "$HOME:/hut",
      volumes: ["$HOME:/data:ro"],
    };
    const note = '$(echo code) `echo code` "';
    const code = 'echo "$(cat /whereabouts) $HOME $NOTE" >>seen; [[ -d /data/muster && ! -w /data ]]';
    const run = await site.run({ jobs: { boxed: { sweep: 6, container, env: { NOTE: note }, run: code } } });

    expect(run.jobs.boxed.state, run.jobs.boxed.logTail).toBe("succeeded");
    expect(run.read("seen")).toBe(`inside /hut ${note}\n`.repeat(6));
    expect(registry.pulls).toBe(1);
  });

  test("what a container lacks is a setup failure that names it", async () => {
    const jobs = {
      login: { container: registry.image, run: "true" },
      file: { container: "gone.sif", run: "true" },
      memory: { container: { image: registry.sandbox, shm: "100T" }, run: "true" },
    };
    const failure = (text) => ({ reason: "setup", message: expect.stringContaining(text) });
    expect((await site.run({ jobs })).jobs).toMatchObject({
      login: failure("Cannot pull the image"),
      file: failure("no image at"),
      memory: failure("shared memory"),
    });
  });
});

describe("roles", () => {
  const listen = `import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["MUSTER_PORTS_server_0_data"])))
while True:
    peer = server.accept()[0].makefile("rw")
    print(peer.readline().strip().upper(), file=peer, flush=True)`;
  const ask = `until exec 3<>"/dev/tcp/$MUSTER_HOSTS_server/$MUSTER_PORTS_server_0_data"; do sleep 0.1; done 2>/dev/null
echo "$MUSTER_ROLE $MUSTER_ROLE_INDEX rank $RANK of $WORLD_SIZE cpus \${SLURM_CPUS_PER_TASK:-$MUSTER_CPUS}" >&3
head -n 1 <&3 >>answers; echo "$MASTER_PORT" >port`;
  const rolesOf = (resources) => ({
    server: { ports: { data: 1 }, run: '/usr/bin/python3 -c "$LISTEN"' },
    reader: { count: 2, resources, run: ask },
    writer: { min_succeeded: 1, run: `${ask}; until (($(wc -l <answers) == 3)); do sleep 0.1; done` },
  });
  const answersOf = (cpus) => [
    `READER 0 RANK 1 OF 4 CPUS ${cpus}`,
    `READER 1 RANK 2 OF 4 CPUS ${cpus}`,
    "WRITER 0 RANK 3 OF 4 CPUS 1",
  ];
  const lines = (text) => text.trim().split("\n").sort();

  test("a server and two worker roles, each of its own size, talk over their ports and end by min_succeeded", async () => {
    const run = await site.run({ env: { LISTEN: listen }, jobs: { team: { roles: rolesOf({ cpus: 3 }) } } });
    expect(run.jobs.team).toMatchObject({ state: "succeeded" });
    expect(lines(run.read("answers"))).toEqual(answersOf(3));
  });

  test("roles of different sizes start although they outnumber the nodes", async () => {
    const roles = Object.fromEntries(
      [1, 2, 3, 4].map((cpus) => [`role${cpus}`, { resources: { cpus }, run: "echo $MUSTER_CPUS >>ran" }]),
    );
    expect((await site.run({ jobs: { team: { roles } } })).read("ran").split("\n").sort().join("")).toBe("1234");
  });

  test("tasks that share a host never share a port", async () => {
    const team = { sweep: { n: ["a", "b", "c"] }, dir: "${{ sweep.n }}", roles: rolesOf({}) };
    // A port may be used again once its job has ended, so none ends before all have theirs.
    team.roles.writer.run += "; until cat ../{a,b,c}/port; do sleep 0.1; done";
    const run = await site.run({ env: { LISTEN: listen }, jobs: { team } });
    for (const task of "abc") expect(lines(run.read(`${task}/answers`))).toEqual(answersOf(1));
    expect(new Set([..."abc"].map((task) => run.read(`${task}/port`))).size).toBe(3);
  });

  test.each(["slurm", "shell"])(
    "a member's failure stops the others on %s, and all are retried together",
    async (scheduler) => {
      const roles = {
        server: { run: 'echo "$MUSTER_ATTEMPT" >>served; exec sleep 600' },
        worker: {
          min_succeeded: 1,
          run: 'until grep -qs "$MUSTER_ATTEMPT" served; do sleep 0.1; done; ((MUSTER_ATTEMPT > 1))',
        },
      };
      const run = await site.run({ cluster: { scheduler }, jobs: { team: { retry: 2, roles } } });
      expect(run.jobs.team).toMatchObject({ state: "succeeded", attempts: 2 });
      expect(run.read("served")).toBe("1\n2\n");
    },
  );
});
