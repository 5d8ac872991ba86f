import { expect, test } from "vitest";
import { imported } from "#test/support/importing";

const role = { name: "main", command: "train" };
const pai = (job, options) =>
  imported(JSON.stringify({ jobName: "net", taskRoles: [role], ...job }, null, "\t"), options);

test("roles keep their sizes, ports and completion rules", () => {
  const worker = {
    name: "worker",
    taskNumber: 3,
    cpuNumber: 2,
    gpuNumber: 1,
    memoryMB: 2048,
    shmMB: 512,
    command: "work",
  };
  const rules = { minSucceededTaskCount: 2, minFailedTaskCount: 2, portList: [{ label: "board", portNumber: 2 }] };
  const { plan } = pai({
    image: "lab/net",
    virtualCluster: "gpu",
    retryCount: 2,
    taskRoles: [role, { ...worker, ...rules }],
  });
  expect(plan.jobs[0]).toMatchObject({
    container: { image: "docker://lab/net", shmMiB: 512 },
    resources: { partition: "gpu" },
    retry: { attempts: 3 },
    env: { PAI_JOB_TASK_COUNT: "4", PAI_TASK_ROLE_LIST: "main,worker", PAI_RESOURCE_worker: "1,2,2048,512" },
  });
  expect(plan.jobs[0].body.roles[1]).toEqual({
    name: "worker",
    run: "source ./pai.sh\nwork\n",
    count: 3,
    resources: { cpus: 2, gpus: 1, memoryMiB: 2048 },
    ports: { http: 1, ssh: 1, board: 2 },
    minSucceeded: 2,
    minFailed: 2,
  });
});

test("comments are allowed, and lines are still counted right", () => {
  const text =
    '{\n// a "note"\n"jobName": "a//b", /* more */\n"extras": 1,\n"taskRoles": [{"name": "r", "command": "x"}]}';
  expect(imported(text)).toMatchObject({
    name: "a-b",
    warnings: "app.yaml:4:1  extras: has no equivalent, and is left out.",
  });
});

test("the registry's login and variables named like keys become secrets", () => {
  const { jobs, yaml, warnings } = pai({
    image: "lab/net",
    authFile: "hdfs://x/auth",
    jobEnvs: { RATE: "0.10", HUB_TOKEN: "hunter2" },
  });
  expect(jobs.net).toMatchObject({
    container: { auth: { secret: "registry" } },
    env: { RATE: "0.10", HUB_TOKEN: { secret: "hub_token" } },
  });
  expect(yaml + warnings).not.toContain("hunter2");
});

test("code comes from the folder of its name beside the file, or from S3", () => {
  const onHdfs = { codeDir: "$PAI_DEFAULT_FS_URI/me/code" };
  expect(pai(onHdfs, { files: { code: "train.py" } }).files).toEqual(["code"]);
  expect(pai(onHdfs).warnings).toContain("Put it in a folder named code");
  expect(pai({ codeDir: "s3://bucket/code" }).files).toEqual([{ from: "s3://bucket/code/", to: "code" }]);
});

test("a task's host name in a command becomes its host", () => {
  const { jobs } = pai({ taskRoles: [{ name: "w", taskNumber: 2, command: "mpirun --host w-0,w-1:2 go > w-0.log" }] });
  expect(jobs.net.roles.w.run).toContain("--host ${PAI_HOST_IP_w_0},${PAI_HOST_IP_w_1}:2 go > w-0.log");
});

test("all that is wrong with a job is named at once", () => {
  const taskRoles = [role, { name: "main", minSucceededTaskCount: 2 }];
  expect(() => pai({ taskRoles, retryCount: -2 })).toThrow(
    /command: is required.*already a role.*more than taskNumber.*retryCount/s,
  );
});

test("an NNI trial runs once, and no experiment file, with its password, is copied", () => {
  const text = `experimentName: tune
tuner: { builtinTunerName: TPE }
trial: { command: python net.py, codeDir: ./, cpuNum: 2, gpuNum: 0, memoryMB: 1000, image: lab/nni, virtualCluster: nni }
paiConfig: { passWord: hunter2 }`;
  const files = { ".": "app.yaml\nother.yml\nnet.py", "app.yaml": text, "other.yml": text };
  const workflow = imported(text, { files });
  expect(workflow.files).toEqual(["net.py"]);
  expect(workflow.jobs.trial).toMatchObject({
    run: expect.stringMatching(/\npython net.py\n$/),
    resources: { cpus: 2, memory: "1000M", partition: "nni" },
  });
  expect(workflow.warnings).toMatch(/Left out: tuner, paiConfig.*\n.*runs once/);
  expect(workflow.yaml + workflow.warnings).not.toContain("hunter2");
});
