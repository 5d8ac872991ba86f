import fc from "fast-check";
import { expect, test } from "vitest";
import { startPbs } from "./labs/pbs.ts";
import { startSite } from "./labs/site.ts";

const pieces = [
  ...[
    "$(touch pwned)",
    "`touch pwned`",
    "; touch pwned",
    "$HOME",
    "'",
    '"',
    "\\",
    " ",
    "\t",
    "*",
    "[a]",
    "~",
    "|",
    ":",
  ],
  ...[
    "\n#SBATCH --hold\n",
    "\n#PBS -h\n",
    "{{ssm:key}}",
    "{{ parts }}",
    "%j",
    "%a",
    "-n",
    "--",
    "007",
    "é",
    "名",
    "🧪",
  ],
];
const mixed = fc.array(fc.constantFrom(...pieces), { minLength: 2, maxLength: 5 }).map((some) => some.join(""));
const sample = (seed) => [...new Set([pieces.join(""), "-n", ...fc.sample(mixed, { seed, numRuns: 6 })])];
/** A path is refused unless it is one line. */
const pathOf = (text) => text.replaceAll(/[\n\t]/g, "_");

test.concurrent.for(["slurm", "pbs", "torque", "shell"])(
  "users' text stays text on %s, in every name, value and path",
  async (scheduler, { onTestFinished }) => {
    const site = await startSite({ scheduler, lab: scheduler === "slurm" ? undefined : startPbs(scheduler) });
    onTestFinished(site.stop);
    const texts = sample(scheduler.charCodeAt(1));
    const [all] = texts;
    const oneLine = pathOf(all).replace("$HOME", "");
    const script = "-own (1) '$(touch pwned)' %j é.sh";
    const secret = "$(touch pwned) 's3cret\\";
    site.muster.write({ [script]: 'printf "%s\\0" "$@"' });
    Object.assign(site.muster.env, { MUSTER_SECRET_TOKEN: secret });
    const run = await site.run({
      name: oneLine.slice(0, 60),
      cluster: { base_dir: `$HOME/${oneLine}` },
      inputs: { all },
      jobs: {
        values: {
          sweep: texts.map((text) => ({ text, path: pathOf(text) })),
          dir: "${{ sweep.path }}",
          env: { NOTE: "<${{ sweep.text }}>", TOKEN: { secret: "token" } },
          run: 'printf "%s\\0" "$text" "$NOTE" "$all" "$TOKEN" >"$path.out"; echo "token $TOKEN"',
          outputs: ["${{ sweep.path }}.out"],
        },
        own: { script, args: [...texts, ""] },
        bad: { run: "printf 'red \\e[31m\\a\\e]0;title\\a' >&2; exit 3" },
      },
    });

    const done = { state: "succeeded" };
    expect(run.jobs).toMatchObject({ values: done, own: done, bad: { reason: "exit", exitCode: 3 } });
    expect(run.workdir.startsWith(`${site.sshd.home}/${oneLine}/`)).toBe(true);
    for (const text of texts)
      expect(run.read(`${pathOf(text)}/${pathOf(text)}.out`)).toBe(`${text}\0<${text}>\0${all}\0${secret}\0`);
    expect(await run.log("values", "--task", "0")).toBe("token ***\n");
    expect(await run.log("own")).toBe(`${texts.join("\0")}\0\0`);
    expect(
      await site.slurm.run("find", site.sshd.home, site.muster.root, "-name", "pwned", "-ignore_readdir_race"),
    ).toBe("");

    expect(await run.log("bad", "--stderr")).toBe("red \x1b[31m\x07\x1b]0;title\x07");
    const { stdout } = await site.muster.run(["status", run.id]);
    expect(stdout).toContain("red");
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  },
);
