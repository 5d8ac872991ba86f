import { afterAll, expect, test } from "vitest";
import { blueprint, heatTemplate, job, manager, peersJob } from "#test/support/importing";
import { Scratch } from "#test/support/muster";

const hpc = manager({ credentials: { get_input: "login" }, simulate: true });
const deployment = { bootstrap: "scripts/up.sh", inputs: ["$CURRENT_WORKDIR", { get_input: "word" }] };
const s = new Scratch({
  "app/blueprint.yaml": blueprint(
    {
      hpc,
      first: job(
        { type: "SBATCH", command: "greet.script $CURRENT_WORKDIR", scale: 2, post: ["echo done >> post"] },
        { deployment },
      ),
      second: job({ type: "SRUN", command: "cat greeting.* > all" }, { after: ["first"] }),
    },
    { imports: ["plugin.yaml", "inputs.yaml"] },
  ),
  "app/inputs.yaml": "inputs: { login: {}, word: {} }",
  "app/scripts/up.sh":
    '#!/bin/bash\necho "echo $2 \\$SCALE_INDEX/\\$SCALE_COUNT > \\$1/greeting.\\$SCALE_INDEX" > "$1/greet.script"',
  "site.yaml": "login: { host: login.invalid, password: hunter2 }\nword: hello",
  "mpi.yaml": heatTemplate,
  "peers.json": JSON.stringify(peersJob),
});
afterAll(() => s.dispose());

test("import names all missing inputs at once, and prints nothing else", async () => {
  const { code, stdout, stderr } = await s.run(["import", "app/blueprint.yaml"]);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/app\/inputs.yaml:1:11 {2}The input "login".*\napp\/inputs.yaml:1:22 {2}The input "word"/);
});

test("an imported blueprint runs, and its password is nowhere", async () => {
  const { stdout, stderr } = await s.run(["import", "app/blueprint.yaml", "--inputs", "site.yaml", "-i", "word=hi"]);
  expect(stderr).toContain("password: is not copied");
  expect(stdout + stderr).not.toContain("hunter2");

  s.write({ "app/workflow.yaml": stdout });
  const run = await s.json(["run", "app/workflow.yaml", "--local"]);
  expect(run.state).toBe("succeeded");
  const read = (name) => s.read(run.clusters.local.workdir, name);
  expect([read("all"), read("post")]).toEqual(["hi 0/2\nhi 1/2\n", "done\ndone\n"]);
});

test("a blueprint that says simulate is simulated, and reaches no host", async () => {
  const { code, json } = await s.run(["run", "app/blueprint.yaml", "--inputs", "site.yaml", "--json"]);
  expect([code, json.state, json.jobs.first.tasks]).toEqual([0, "succeeded", { succeeded: 2 }]);
});

test("plan takes a Heat template", async () => {
  const { code, stdout } = await s.run(["plan", "mpi.yaml", "-i", "label=ring", "-i", "picture=debian"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("(3 nodes)")]);
});

test("the roles of an OpenPAI job find each other through PAI_*", async () => {
  const run = await s.json(["run", "peers.json", "--local"]);
  expect(run.state).toBe("succeeded");
  const read = (name) => s.read(run.clusters.local.workdir, "out", name);
  expect([read("heard.0"), read("heard.1")]).toEqual(["hello there", "hello there"]);

  const env = Object.fromEntries(
    read("env.1")
      .trim()
      .split("\n")
      .map((line) => line.split("=")),
  );
  const address = (index) => `${env[`PAI_HOST_IP_client_${index}`]}:${env[`PAI_client_${index}_http_PORT`]}`;
  expect(address(1)).toMatch(/^[\w.-]+:\d+$/);
  expect(env).toMatchObject({
    PAI_CURRENT_TASK_ROLE_NAME: "client",
    PAI_CURRENT_TASK_ROLE_CURRENT_TASK_INDEX: "1",
    PAI_CURRENT_TASK_ROLE_TASK_COUNT: "2",
    PAI_CURRENT_TASK_ROLE_CPU_COUNT: "1",
    PAI_TASK_ROLE_TASK_COUNT_server: "1",
    PAI_TASK_ROLE_client_HOST_LIST: `${address(0)},${address(1)}`,
    PAI_CONTAINER_HOST_PORT: env.PAI_client_1_http_PORT,
  });
});
