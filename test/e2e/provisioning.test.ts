import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { repository, Scratch, until } from "#test/support/muster";

const s = new Scratch();
afterAll(() => s.dispose());

let count = 0;
function file(workflow) {
  s.write({ [`w${++count}.yaml`]: workflow });
  return `w${count}.yaml`;
}
const run = (workflow, ...flags) => s.json(["run", file(workflow), ...flags]);
const nodesOf = async (id) => (await s.json(["nodes"])).filter(({ runId }) => runId === id);
const patiently = (check) => until(check, 200_000);

describe.concurrent("a provisioned cluster", { timeout: 600_000 }, () => {
  test("the primes example, which is `npm start`, publishes its answer and leaves no node", async () => {
    const { code, json } = await s.run(["run", join(repository, "examples/primes/workflow.yaml"), "--json"]);
    expect(code).toBe(0);
    expect(s.read(s.home, "muster/primes/summary.txt")).toBe("78498 primes up to 1000000; the largest is 999983\n");
    expect(await nodesOf(json.id)).toEqual([]);
  });

  test("nodes are named, registered and set up, and share the run's folder and a host file", async () => {
    const out = s.path("named");
    const { id } = await run(
      `
clusters:
  grid:
    provision: { count: 1, instance_type: g5.xlarge, spot: true, setup: 'echo "$MUSTER_NODE" > "$(dirname "$MUSTER_NODE_SPEC")/set-up"' }
jobs:
  first: { run: echo shared > note }
  each:
    needs: [first]
    sweep: 2
    resources: { gpus: 1 }
    run: |
      mkdir -p ${out} && cp "$MUSTER_NODE_SPEC" ${out}/$MUSTER_NODE.json
      cat "$(dirname "$MUSTER_NODE_SPEC")/set-up" note "$MUSTER_HOSTFILE" - <<< "$CUDA_VISIBLE_DEVICES" > draft.$$
      mv draft.$$ ${out}/$MUSTER_NODE
      until [[ -e ${out}/go ]]; do sleep 0.2; done`,
      "--detach",
    );
    await patiently(() => s.exists(out, "grid") && s.exists(out, "grid-st-1"));
    const [head, worker] = await nodesOf(id);
    expect(head).toMatchObject({ name: "grid", state: "ready", spot: false, address: "127.0.0.1" });
    expect(worker).toMatchObject({ hostname: "grid-st-1", type: "g5.xlarge", spot: true, zone: head.zone });
    expect(await s.json(["nodes", "grid-st-1"])).toEqual([worker]);
    expect((await s.run(["nodes", worker.instanceId])).stdout).toMatch(
      /^NODE .*\ngrid-st-1 .* g5.xlarge \(spot\).*\n$/,
    );
    expect((await s.run(["status", id])).stdout).toContain("head at 127.0.0.1");
    expect(s.read(out, "grid-st-1")).toBe("grid-st-1\nshared\n127.0.0.1 slots=8\n0\n");
    expect(JSON.parse(s.read(out, "grid-st-1.json"))).toMatchObject({
      cluster_name: "grid",
      node_role: "ComputeFleet",
      compute: { name: "grid-st-1", "node-type": "static", "instance-id": worker.instanceId },
    });

    expect(await s.json(["cancel", id])).toMatchObject({ state: "cancelled" });
    expect(await nodesOf(id)).toEqual([]);
    expect([head, worker].filter(({ instanceId }) => s.exists(s.musterHome, "nodes", instanceId))).toEqual([]);
  });

  test("a sweep scales from no workers to eight and back, and survives losing one", async () => {
    const out = s.path("scaled");
    s.write({ "scaled/.keep": "" });
    const { id } = await run(
      `
clusters:
  elastic:
    provision: { count: 8, min_count: 0, idle_timeout: 1s, instance_type: c7i.xlarge, head_instance_type: t3.small }
  here: {}
jobs:
  work:
    cluster: elastic
    sweep: 16
    resources: { cpus: 4 }
    run: |
      touch ${out}/$MUSTER_NODE
      until [[ -e ${out}/.go ]]; do sleep 0.5; done
  pause: { cluster: here, needs: [work], run: 'until [[ -e ${out}/.again ]]; do sleep 0.5; done' }
  last: { cluster: elastic, needs: [pause], run: 'true' }`,
      "--detach",
    );
    const used = () => readdirSync(out).filter((name) => name.startsWith("elastic"));
    await patiently(() => used().length === 8);
    const workers = (await nodesOf(id)).slice(1);
    expect(workers.map(({ name }) => name)).toEqual([1, 2, 3, 4, 5, 6, 7, 8].map((n) => `elastic-dy-${n}`));

    const { pid } = JSON.parse(s.read(s.musterHome, "nodes", `${workers[2].instanceId}.json`));
    process.kill(pid, "SIGKILL");
    await patiently(() => used().includes("elastic-dy-9"));
    s.write({ "scaled/.go": "" });
    await patiently(async () => (await nodesOf(id)).length === 1);
    s.write({ "scaled/.again": "" });

    const { state, jobs } = await s.json(["status", id, "--watch"]);
    expect(state).toBe("succeeded");
    expect(jobs.work.tasks).toEqual({ succeeded: 16 });
    expect(jobs.work.attempts).toBeGreaterThan(1);
    expect(await nodesOf(id)).toEqual([]);
  });

  test("a setup that fails on the head fails the run with its output, and is not tried again", async () => {
    const { id, jobs, clusters } = await run(`
clusters: { c: { provision: { count: 0, setup: 'echo no such package; exit 7' } } }
jobs: { a: { run: 'true' } }`);
    expect(jobs.a).toMatchObject({ state: "failed", reason: "provision" });
    expect(jobs.a.message).toContain("provision.setup exited with 7. no such package");
    expect(clusters.c.nodes).toHaveLength(1);
    expect(await nodesOf(id)).toEqual([]);
  });

  test("a simulated run goes through its graph, launches and runs nothing, and says so", async () => {
    const workflow = `
name: rehearsal
clusters: { cloud: { provision: { count: 3 } }, far: { scheduler: slurm, ssh: login.invalid } }
jobs:
  a: { cluster: far, run: touch ${s.path("ran")}, bootstrap: touch ${s.path("ran")}, outputs: [x] }
  b: { cluster: cloud, needs: [a], sweep: 5, run: exit 1, publish: [{ path: x, to: "s3://results/" }] }
  c: { cluster: cloud, needs: [b], when: failure, run: 'true' }`;
    const { id, jobs, clusters, ...rest } = await run(workflow, "--simulate");
    expect(rest).toMatchObject({ state: "succeeded", simulated: true });
    expect(Object.values(jobs).map(({ tasks }) => tasks)).toEqual([{ succeeded: 1 }, { succeeded: 5 }, { skipped: 1 }]);
    expect(clusters.cloud.nodes).toEqual([]);
    expect(s.exists("ran")).toBe(false);
    expect((await s.run(["status", id])).stdout).toContain("(simulated)");
    expect((await s.run(["ls"])).stdout).toMatch(/rehearsal.*\(simulated\)/);
  });
});
