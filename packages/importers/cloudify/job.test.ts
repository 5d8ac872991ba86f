import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { blueprint, imported, job, manager } from "#test/support/importing";

function only(options, { scheduler = "SLURM", family = "hpc", inputs, files, ...rest } = {}) {
  const hpc = manager({ config: { workload_manager: scheduler } }, `${family}.nodes.WorkloadManager`);
  const workflow = imported(blueprint({ hpc, a: job(options, rest) }), { inputs, files });
  return { ...workflow, a: workflow.jobs.a };
}

const bash = (code, env = {}) =>
  execFileSync("bash", ["--norc", "-c", code], { encoding: "utf8", env: { PATH: process.env.PATH, ...env } });

describe("job_options", () => {
  const options = {
    ...{ type: "SBATCH", command: "go.sh", nodes: "'2'", tasks: 8, tasks_per_node: 4, memory: 4096, max_time: "1-12" },
    ...{
      partition: "thin",
      queue: "batch",
      qos: "fast",
      reservation: " ",
      mail_user: "a@example.org",
      mail_type: "END",
    },
    ...{ rerunnable: false, group_name: "aero", modules: ["gcc/9 mpi"] },
  };

  test("Slurm gets its own, and the others are warned of with their line", () => {
    const { a, warnings } = only(options);
    const flags = ["--mail-user=a@example.org", "--mail-type=END"];
    const resources = {
      nodes: 2,
      ranks: 8,
      ranks_per_node: 4,
      memory: "4G",
      time: "36h",
      partition: "thin",
      qos: "fast",
      flags,
    };
    expect(a).toEqual({ script: "go.sh", modules: ["gcc/9", "mpi"], resources });
    expect(warnings).toMatch(/^app.yaml:\d+:9 .*queue: is not passed.*\n.*rerunnable.*\n.*group_name.*$/);
  });

  test("Torque gets its own", () => {
    const { a } = only({ ...options, max_time: 90 }, { scheduler: "TORQUE" });
    expect(a.resources).toEqual({
      nodes: 2,
      ranks_per_node: 4,
      time: "90s",
      partition: "batch",
      flags: ["-r n", "-W group_list=aero"],
    });
  });

  test.each([
    ["90", "90m"],
    ["4:00", "4m"],
    ["00:01", "1m"],
    ["48:00:00", "2d"],
    ["1-02:30", "1590m"],
    ["0-00:01:30", "2m"],
  ])("Slurm's time %s is %s", (max_time, time) => {
    expect(only({ type: "SRUN", command: "true", max_time }).a.resources.time).toBe(time);
  });

  test("sizes that do not multiply out mean what they meant to Slurm", () => {
    const sized = (sizes) => only({ type: "SRUN", command: "true", ...sizes }).a.resources;
    expect(sized({ nodes: 2, tasks: 4, tasks_per_node: 24 })).toEqual({ nodes: 2, ranks: 4 });
    expect(sized({ nodes: 2, tasks: 1 })).toEqual({ ranks: 1 });
  });

  test("scale is a sweep with the SCALE variables, which a single task does not have", () => {
    const scaled = (scale) => only({ type: "SBATCH", command: "go.sh", scale, scale_max_in_parallel: 2 }).a;
    expect(scaled(3)).toEqual({
      script: "go.sh",
      sweep: { SCALE_INDEX: [0, 1, 2] },
      max_parallel: 2,
      env: { SCALE_COUNT: 3, SCALE_MAX: 2 },
    });
    expect(scaled(1)).toEqual({ script: "go.sh" });
  });
});

describe("commands", () => {
  test("SRUN launches the command alone, between pre and post", () => {
    const { a } = only({
      type: "SRUN",
      command: "ring > $HOME/out",
      tasks: 2,
      pre: ["module add mpi", "date"],
      post: ["sync"],
      stderr_file: "e.%j",
    });
    expect(a.modules).toEqual(["mpi"]);
    expect(a.run).toBe('exec 2> "e.${SLURM_JOB_ID}"\ndate\n$MUSTER_MPIRUN ring > $HOME/out\nsync\n');
  });

  test("a batch script's arguments are read as a shell reads them", () => {
    const { a } = only({ type: "SBATCH", command: ` $CURRENT_WORKDIR/go.sh  'a b' "" x\\$y 007` });
    expect(a).toEqual({ script: "go.sh", args: ["a b", "", "x$y", "007"] });
  });

  test("Croupier's commands see its arguments", () => {
    const { a } = only({ commands: ["echo $2", "echo $1"], arguments: ["one", "'and two'"] }, { family: "croupier" });
    expect(bash(a.run)).toBe("and two\none\n");
  });

  test("Croupier's local script has to be there", () => {
    const options = { local_script: "./bin/go.sh", arguments: ["x"] };
    expect(only(options, { family: "croupier", files: { "bin/go.sh": "true" } }).a).toEqual({
      script: "bin/go.sh",
      args: ["x"],
    });
    expect(() => only(options, { family: "croupier" })).toThrow("bin/go.sh is not there");
  });

  const type = "hpc.nodes.SingularityJob";
  const boxed = { image: "$CURRENT_WORKDIR/box.sif", home: "$HOME:/home", volumes: ["/mnt "], tasks: 4 };

  test("a lone command in Singularity becomes a container job", () => {
    const container = { image: "$MUSTER_WORKDIR/box.sif", home: "$HOME:/home", volumes: ["/mnt"] };
    expect(only({ ...boxed, command: "solve 'a > b'" }, { type }).a).toMatchObject({
      container,
      mpi: true,
      run: "solve 'a > b'",
    });
  });

  test.each([
    { command: "solve > log" },
    { command: "solve $HOME/in" },
    { command: "solve", post: ["tar cf a b"] },
    { command: "solve", volumes: ["/mnt --pwd /mnt"] },
  ])("what ran outside Singularity stays outside: %j", (options) => {
    const { a } = only({ ...boxed, ...options }, { type });
    expect(a.container).toBeUndefined();
    expect(a.run).toMatch(/^\$MUSTER_MPIRUN singularity exec -H \$HOME:\/home -B \/mnt .*\/box.sif solve/);
  });
});

describe("deployment", () => {
  test("a script's inputs keep their places, and variables and inner quotes work as they did", () => {
    const inputs = [
      "$PLACE/x",
      "",
      "two words $PLACE",
      "'0'",
      '"a b"',
      true,
      "true",
      "u?a=1&b=2",
      "it's",
      "one\ntwo",
      "#1",
    ];
    const { a } = only(
      { type: "SRUN", command: "true" },
      { deployment: { bootstrap: "up.sh", inputs }, files: { "up.sh": "#!printf [%s]" } },
    );
    expect(bash(a.bootstrap, { PLACE: "/p" })).toBe(
      "[up.sh][/p/x][][two words /p][0][a b][True][true][u?a=1&b=2][it's][one\ntwo][#1]",
    );
    expect(a.files).toEqual(["up.sh"]);
  });

  test("Croupier's inline script is written out and called", () => {
    const { a } = only(
      { commands: ["true"] },
      { family: "croupier", deployment: { revert: "#!/bin/sh\nEOF\nrm $1", inputs: ["x"] } },
    );
    expect(a.revert).toBe("cat > revert_a.sh <<'EOF_'\n#!/bin/sh\nEOF\nrm $1\nEOF_\n/bin/sh revert_a.sh x\n");
  });
});

describe("secrets", () => {
  test.each(["printf %s KEY", "printf %s 'KEY'", 'printf %s "KEY"', `printf %s "" '' KEY`])(
    "one reaches %s whole",
    (command) => {
      const [before, after] = command.split("KEY");
      const { a } = only({ type: "SRUN", command: { concat: [before, { get_secret: "db-login" }, after] } });
      expect(a.env).toEqual({ DB_LOGIN: { secret: "db-login" } });
      expect(bash(a.run, { DB_LOGIN: "a 'b' *" })).toBe("a 'b' *");
    },
  );

  test("an input that is named like one is not written down", () => {
    const deployment = { bootstrap: "up.sh", inputs: [{ get_input: "ckan_key" }, { get_input: ["site", "password"] }] };
    const inputs = { ckan_key: "hunter2", site: { password: "hunter2" } };
    const { a, yaml, warnings } = only(
      { type: "SRUN", command: "true" },
      { deployment, inputs, files: { "up.sh": "" } },
    );
    expect(a.bootstrap).toBe('bash up.sh "$CKAN_KEY" "$PASSWORD"');
    expect(warnings).toContain("Set MUSTER_SECRET_CKAN_KEY");
    expect(yaml + warnings).not.toContain("hunter2");
  });

  test("one is refused where only plain text can go", () => {
    expect(() => only({ type: "SRUN", command: "true", qos: { get_secret: "x" } })).toThrow(
      'qos: the secret "x" would be written',
    );
  });
});

describe("publish", () => {
  const file = { file_path: "$CURRENT_WORKDIR/out.csv", name: "Lift" };
  const flat = { type: "CKAN", entrypoint: "https://data.example.org/", api_key: "hunter2", dataset: "wing", ...file };
  const nested = {
    dataset: { type: "ckan", config: { entrypoint: flat.entrypoint, key: "hunter2" }, dataset: { id: "wing" } },
    ...file,
  };
  const ckan = { url: "https://data.example.org", dataset: "wing", token: { secret: "ckan" }, name: "Lift" };
  const options = { type: "SBATCH", command: "go.sh" };

  test.each([[[flat]], [[nested]], [nested]])("every shape gives the same entry, without its key", (publish) => {
    const { a, yaml, warnings } = only(options, { publish });
    expect(a.publish).toEqual([{ path: "out.csv", ckan }]);
    expect(yaml + warnings).not.toContain("hunter2");
  });

  test("different keys are different secrets", () => {
    const { a } = only(options, { publish: [flat, { ...flat, api_key: "other" }, flat] });
    expect(a.publish.map((entry) => entry.ckan.token.secret)).toEqual(["ckan", "ckan-2", "ckan"]);
  });

  test("an array's file, or one from outside the run's folder, is published once by a job of its own", () => {
    expect(only({ ...options, scale: 2 }, { publish: [flat] }).jobs.a_publish).toEqual({
      needs: ["a"],
      run: "true",
      publish: [{ path: "out.csv", ckan }],
    });
    const { a_publish } = only(options, { publish: [{ ...flat, file_path: "$STORE/out.csv" }] }).jobs;
    expect(a_publish).toMatchObject({
      run: 'install -D -m 644 "$STORE/out.csv" "published/out.csv"',
      publish: [{ path: "published/out.csv" }],
    });
  });

  test("an entry with no dataset is left out with a warning", () => {
    const { a, warnings } = only(options, { publish: [{ ...flat, dataset: "" }] });
    expect([a.publish, warnings]).toEqual([undefined, expect.stringContaining("is not published")]);
  });
});
