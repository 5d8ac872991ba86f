import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compiled, oneJob, planOf, refusal } from "#test/support/workflow";
import { InputError } from "../errors.ts";
import { fill } from "../plan.ts";
import { compile } from "./compile.ts";

const wing = `
name: wing-study
inputs:
  mesh: { default: coarse, choices: [coarse, fine] }
  workers: 3
files: [geometry/, ./post.py]
env: { OMP_NUM_THREADS: 1, LICENCE: { secret: solver-licence } }
clusters:
  campus: { scheduler: slurm, ssh: login, defaults: { partition: short, time: 1h } }
  spare: { scheduler: pbs }
  burst:
    provision:
      count: \${{ inputs.workers }}
jobs:
  plot:
    cluster: burst
    each: solve
    needs: [solve, mesh]
    dir: angle-\${{ sweep.angle }}
    run: plot
    publish: { path: "*.png", to: "s3://results/\${{ inputs.mesh }}/\${{ sweep.angle }}/" }
  mesh:
    cluster: campus
    run: ./mesh.sh "$mesh"
    env: { OMP_NUM_THREADS: 04 }
    resources: { cpus: 4, memory: 8G, time: 30m }
  solve:
    cluster: burst
    needs: mesh
    sweep: { angle: [0, 2.50, 5] }
    resources: { time: 1h }
    retry: { attempts: 3, time: 4h }
    run: solver
`;

test("the smallest workflow runs on this machine, under its file's name", () => {
  expect(
    compile({ workflow: "jobs:\n  hello:\n    run: echo hello\n", filename: "my runs/Première étude.yaml" }),
  ).toMatchObject({
    plan: {
      name: "Premiere-etude",
      clusters: { local: { scheduler: "shell", periodSeconds: 15 } },
      jobs: [{ name: "hello", cluster: "local", body: { run: "echo hello" }, taskCount: 1 }],
    },
    warnings: [],
  });
});

test("a full workflow is ordered, numbered and resolved into plain JSON", () => {
  const plan = planOf(wing, { inputs: { mesh: "fine" } });
  const [mesh, solve, plot] = plan.jobs;
  expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
  expect(plan.inputs).toEqual({ mesh: "fine", workers: "3" });
  expect(Object.keys(plan.clusters)).toEqual(["campus", "burst"]);
  expect(plan.clusters.burst).toMatchObject({
    files: ["geometry", "post.py"],
    provision: { count: 3, minCount: 3, maxLifetimeSeconds: 86_400 },
  });
  expect(mesh.resources).toEqual({ partition: "short", cpus: 4, memoryMiB: 8192, timeSeconds: 1800 });
  expect(mesh.env).toEqual({ OMP_NUM_THREADS: "04", LICENCE: { secret: "solver-licence" } });
  expect(mesh.retry).toBeUndefined();
  expect(solve).toMatchObject({ needs: [0], firstTask: 1, taskCount: 3, retry: { attempts: 3, timeSeconds: 14_400 } });
  expect(plot).toMatchObject({ needs: [0], each: 1, firstTask: 4, taskCount: 3 });
  expect(plot.sweep).toBeUndefined();
  expect(fill(plot.publish[0].to, plan, plot, 1)).toBe("s3://results/fine/2.50/");
});

describe("problems", () => {
  const broken = `inputs:
  mesh: { description: Mesh density, choices: [coarse, fine] }
  seed:
jobs:
  mesh:
    run: echo \${{ inputs.mesh }}
    needs: [solv, solve]
    resources: { time: "4:00", memroy: 4G, cpus: "\${{ inputs.seed }}" }
  solve:
    needs: mesh
    walltime: 1h
    command: solver
`;

  test("come all at once, each with its place", () => {
    expect(
      refusal(broken, { inputs: { sead: 1 } })
        .split("\n")
        .slice(0, 8),
    ).toEqual([
      'wing.yaml:1:1  inputs: unknown input "sead" was given. Did you mean "seed"?',
      "wing.yaml:2:3  inputs.mesh: is required (Mesh density). Give it with -i mesh=coarse|fine",
      "wing.yaml:3:3  inputs.seed: is required. Give it with -i seed=VALUE",
      'wing.yaml:6:10  jobs.mesh.run: ${{ inputs.mesh }} is not filled in within shell code. Write "$mesh": the value is in that variable.',
      "wing.yaml:7:5  jobs.mesh.needs: these jobs wait for each other in a cycle: mesh -> solve -> mesh.",
      'wing.yaml:7:13  jobs.mesh.needs[0]: unknown job "solv". Did you mean "solve"?',
      'wing.yaml:8:24  jobs.mesh.resources.time: "4:00" could mean 4 hours or 4 minutes. Write 4h or 4m.',
      'wing.yaml:8:32  jobs.mesh.resources.memroy: unknown key. Did you mean "memory"?',
    ]);
    expect(refusal(broken)).toContain('jobs.solve.command: unknown key. Did you mean "run"?');
    expect(refusal(broken)).not.toContain("cpus");
  });

  test("are data too", () => {
    expect(() => planOf("jobs:\n  a: { run: x, mpi: maybe }")).toThrow(
      expect.objectContaining({
        problems: [
          { file: "wing.yaml", line: 2, column: 21, path: "jobs.a.mpi", message: '"maybe" is not true or false.' },
        ],
      }),
    );
  });

  test("in an object have a path and no line", () => {
    expect(refusal(oneJob({ mpi: 2 }))).toBe('wing.yaml  jobs.a.mpi: "2" is not true or false.');
  });

  test("stop at a hundred", () => {
    const jobs = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`j${n}`, { run: "x", nope: 1 }]));
    expect(refusal({ jobs }).split("\n")).toHaveLength(101);
  });

  test("never carry a control character to the terminal", () => {
    expect(refusal({ jobs: { "a\u001b[2J\nb": { run: "x" } } })).not.toMatch(/\p{Cc}/u);
  });

  test("are the only way that any value in any key fails", () => {
    const keys = "run script args roles needs each when sweep dir env resources retry files outputs publish container";
    const leaf = fc.constantFrom("a", "", "0", "1h", "${{ sweep.a }}", "${{", "../x", null, true, 2);
    const key = fc.constantFrom("a", "run", "path", "to", "from", "secret", "time", "attempts", "constructor", "image");
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        leaf,
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(key, tie("value"), { maxKeys: 2 }),
      ),
    }));
    const job = fc.dictionary(fc.constantFrom(...keys.split(" ")), value, { maxKeys: 3 });
    const outcome = (fields) => {
      try {
        return planOf(oneJob(fields)).jobs.length === 1;
      } catch (error) {
        return error instanceof InputError && error.message !== "";
      }
    };
    fc.assert(fc.property(job, outcome), { seed: 1, numRuns: 2000 });
  });
});

describe("inputs", () => {
  const typed = (input) => ({ inputs: { x: input }, ...oneJob({}) });

  test.each([
    [{ type: "integer" }, "1.5", "is not a whole number"],
    [{ type: "number" }, "1,5", "is not a number"],
    [{ type: "boolean" }, "2", "is not true or false"],
    [{ choices: ["a", "b"] }, "c", "is not one of a, b"],
    [{ choices: ["a"], default: "z" }, "a", 'inputs.x.default: "z" is not one of a'],
    [{}, "a\0b", "NUL"],
    [{}, "x".repeat(131_072), "longer than the limit"],
  ])("declared as %j refuse a value that does not fit", (input, x, message) => {
    expect(refusal(typed(input), { inputs: { x } })).toContain(message);
  });

  test.each(["PATH", "IFS", "BASH_ENV", "UID", "LD_PRELOAD", "MUSTER_RUN", "my-input", "constructor"])(
    "and sweep values cannot be called %s",
    (name) => {
      expect(refusal({ inputs: { [name]: "1" }, ...oneJob({}) })).toContain(`inputs.${name}: `);
      expect(refusal(oneJob({ sweep: { [name]: [1] } }))).toContain(`sweep.${name}: `);
    },
  );

  test("stay text, even when they look like expressions", () => {
    const piece = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("${{ sweep.n }}", "$${{", "$&", "\n", "'"));
    const texts = fc.array(piece).map((pieces) => pieces.join("").replaceAll("\0", ""));
    const workflow = {
      inputs: { x: null },
      ...oneJob({ script: "s", sweep: { n: [1] }, args: ["<${{ inputs.x }}>"], env: { Y: "${{inputs.x}}" } }),
    };
    fc.assert(
      fc.property(texts, (x) => {
        expect(planOf(workflow, { inputs: { x } }).jobs[0]).toMatchObject({
          body: { args: [`<${x}>`] },
          env: { Y: x },
        });
      }),
      { seed: 1 },
    );
  });

  test("may have a default that uses an earlier one", () => {
    const workflow = { inputs: { mesh: "coarse", out: "wing-${{ inputs.mesh }}" }, ...oneJob({}) };
    expect(planOf(workflow, { inputs: { mesh: "fine" } }).inputs.out).toBe("wing-fine");
  });

  test("cannot expand a small file without limit", () => {
    const workflow = {
      inputs: { x: "x".repeat(100_000) },
      ...oneJob({ script: "s", args: Array(200).fill("${{ inputs.x }}") }),
    };
    expect(refusal(workflow)).toContain("past the limit of 16 MiB");
  });

  test("cannot bring a line break into a scheduler's directive", () => {
    const workflow = { inputs: { p: null }, ...oneJob({ resources: { partition: "${{ inputs.p }}" } }) };
    expect(refusal(workflow, { inputs: { p: "short\n#SBATCH --exclusive" } })).toContain("must be one line");
  });

  test("$${{ gives the text ${{, and shell code keeps any other as it is", () => {
    const [job] = planOf(oneJob({ run: "echo '${{HOME}}'", env: { A: "$${{ inputs.x }}" } })).jobs;
    expect(job).toMatchObject({ body: { run: "echo '${{HOME}}'" }, env: { A: "${{ inputs.x }}" } });
  });
});

describe("the graph", () => {
  const needsOf = (jobs) => {
    const plan = planOf({
      jobs: Object.fromEntries(Object.entries(jobs).map(([name, job]) => [name, { run: "x", ...job }])),
    });
    return Object.fromEntries(plan.jobs.map(({ name, needs }) => [name, needs.map((need) => plan.jobs[need].name)]));
  };

  test("has a handler without needs wait for every ordinary job that does not wait for it", () => {
    expect(needsOf({ alarm: { when: "failure" }, tidy: { when: "always" }, a: {}, b: { needs: "tidy" } })).toEqual({
      a: [],
      tidy: ["a"],
      b: ["tidy"],
      alarm: ["a", "b"],
    });
  });

  test("gets no cycle from two handlers that each have a dependant", () => {
    const jobs = { h1: { when: "always" }, h2: { when: "always" }, a: { needs: "h1" }, b: { needs: "h2" } };
    expect(needsOf(jobs)).toEqual({ h2: [], b: ["h2"], h1: ["b"], a: ["h1"] });
  });

  test("may be one chain of 20,000 jobs written backwards, but no more", () => {
    const chain = (length) =>
      `jobs:\n${Array.from({ length }, (_, n) => `  j${n}: { run: x, needs: [${n + 1 < length ? `j${n + 1}` : ""}] }\n`).join("")}`;
    expect(planOf(chain(20_000)).jobs.at(-1)).toMatchObject({ name: "j0", needs: [19_998] });
    expect(refusal(chain(20_001))).toContain("The limit is 20,000");
  });

  test.each(["__proto__", "constructor", "../x", "a b", ".", "-rf", "fit (run 1)"])("has no job called %s", (name) => {
    expect(refusal(`jobs: { ${JSON.stringify(name)}: { run: x } }`)).toContain(name);
  });
});

test.each([
  [{ resources: { partition: "short" } }, "shell cluster, which has no use for partition"],
  [{ env: { PATH: "/opt/bin:$PATH" } }, "$PATH is not expanded"],
  [{ sweep: { n: [1, 2] }, outputs: ["lift.csv"] }, "all 2 tasks share this one file"],
  [{ sweep: { n: [1, 2] }, dir: "case-$n" }, "$n is not expanded in dir. Write ${{ sweep.n }}."],
  [{ sweep: { n: [1, 2] }, outputs: ["{n}.bam"] }, "{n} is not expanded in outputs"],
  [{ sweep: { n: [1, 2] }, env: { OUT: "${n}.txt", FORMAT: "{x} $y" } }, "${n} is not expanded in env"],
  [{ sweep: { n: [1, 2] }, script: "s.sh", args: ["$n"] }, 'The script has "$n" as a variable'],
  [{ sweep: 2, dir: "$MUSTER_TASK_INDEX" }, "$MUSTER_TASK_INDEX is not expanded in dir"],
  [{ sweep: { n: [1, 2], m: [1, 2] }, dir: "${{ sweep.n }}", outputs: ["a.csv"] }, "all 4 tasks share 2 such files"],
  [{ sweep: { re: [1] }, run: "solve $Re" }, "the sweep's value is in $re"],
])("a likely slip such as %j gets a warning", (job, message) => {
  expect(compiled(oneJob(job)).warnings).toEqual([expect.stringContaining(message)]);
});
