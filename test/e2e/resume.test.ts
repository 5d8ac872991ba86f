import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Scratch, until } from "#test/support/muster";

const s = new Scratch();
afterAll(() => s.dispose());

/** Notes that a task ran. */
const note = 'echo "$MUSTER_JOB${x-}" >> "$HERE/ran"';

/** A workflow in a folder of its own, which its jobs know as $HERE. */
function project(workflow, files = {}) {
  const cwd = randomUUID();
  const path = (name) => s.path(cwd, name);
  const write = (files) => s.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [path(name), text])));
  const change = (workflow) => write({ "w.json": JSON.stringify(workflow) });
  change(workflow);
  write({ ran: "", ...files });
  const muster = (...args) => s.run([...args, "--json"], { cwd, env: { HERE: path(".") } });
  /** What has run since the last time that this was asked. */
  const ran = () => {
    const lines = s.read(path("ran")).split("\n").slice(0, -1);
    write({ ran: "" });
    return lines.sort();
  };
  async function first(...args) {
    const run = (await muster("run", "w.json", ...args)).json;
    ran();
    return { ...run, workdir: Object.values(run.clusters)[0].workdir };
  }
  return { path, write, change, muster, ran, first };
}

describe.concurrent("resume", () => {
  test("after one job of 50 is fixed, only it and its dependants run", async () => {
    // A binary tree, in which job n needs job n / 2.
    const tree = (code) => ({
      jobs: Object.fromEntries(
        Array.from({ length: 50 }, (_, index) => index + 1).map((n) => [
          `j${n}`,
          { run: `${note}; echo log ${n}; ${n === 12 ? code : ""}`, needs: n > 1 ? [`j${n >> 1}`] : [] },
        ]),
      ),
    });
    const p = project(tree("exit 1"));
    const { id, state, workdir } = await p.first();
    expect(state).toBe("failed");
    p.change(tree("true"));
    const { code, json, stderr } = await p.muster("resume", id, "w.json");
    expect(p.ran()).toEqual(["j12", "j24", "j25", "j48", "j49", "j50"]);
    expect([code, json]).toMatchObject([
      0,
      { id, state: "succeeded", tasks: { succeeded: 50 }, clusters: { local: { workdir } } },
    ]);
    expect(stderr).toMatch(
      /^To run:\n {2}j12 +1 task +failed: exit\n {2}j24 +1 task +upstream runs again: j12\n.*Kept: 44 tasks/s,
    );
    for (const n of [3, 12]) expect((await s.run(["logs", id, `j${n}`])).stdout).toBe(`log ${n}\n`);

    const again = await p.muster("resume", id, "w.json");
    expect([again.json.version, again.stderr]).toEqual([json.version, "Nothing has failed or changed.\n"]);
  });

  test("after a value is added to a sweep of 1,000, one task runs, then its partner and the job that needs them all", async () => {
    const study = (x) => ({
      jobs: {
        prepare: { run: note },
        solve: { needs: ["prepare"], sweep: { x }, run: note },
        plot: { each: "solve", run: note },
        gather: { needs: ["plot"], run: note },
      },
    });
    const values = Array.from({ length: 1000 }, (_, n) => `-${n}`);
    const p = project(study(values));
    const { id } = await p.first();
    p.change(study(values.toSpliced(300, 0, "-new")));
    expect((await p.muster("resume", id, "w.json")).json).toMatchObject({
      state: "succeeded",
      tasks: { succeeded: 2004 },
    });
    expect(s.read(p.path("ran"))).toBe("solve-new\nplot-new\ngather\n");
  }, 300_000);

  test("without a file, the failed tasks of a sweep and those whose outputs are gone run, and a dry run runs nothing", async () => {
    const run = `${note}; [[ $x != 2 || -e $HERE/mended ]]; echo $x > "out $x.txt"`;
    const bootstrap = "mkdir once";
    const p = project({
      jobs: {
        set: { run: note, bootstrap },
        a: { sweep: { x: [1, 2, 3] }, dir: "d${{ sweep.x }}", run, outputs: ["*.txt"] },
      },
    });
    const { id, workdir } = await p.first();
    p.write({ mended: "" });
    fs.rmSync(join(workdir, "d3/out 3.txt"));
    expect((await p.muster("resume", id, "--dry-run")).json).toMatchObject({
      redo: [
        { job: "a", cause: "failed", tasks: 1 },
        { job: "a", cause: "gone", tasks: 1 },
      ],
      kept: 2,
      run: { state: "failed" },
    });
    expect((await p.muster("resume", id)).json.state).toBe("succeeded");
    expect(p.ran()).toEqual(["a2", "a3"]);
  });

  test("the results of a sweep are those published before it and by it", async () => {
    const run = "[[ $x != 2 || -e $HERE/mended ]]; touch $x";
    const publish = [{ path: "${{ sweep.x }}", to: "$HOME/results" }];
    const p = project({ jobs: { a: { sweep: { x: [1, 2] }, run, publish } } });
    const { id } = await p.first();
    p.write({ mended: "" });
    const { published } = (await p.muster("resume", id)).json.jobs.a;
    expect(published.sort()).toEqual(["1", "2"].map((x) => join(s.home, "results", x)));
  });

  test("inputs that were given still count, and others take the file's new default", async () => {
    const workflow = (inputs) => ({ inputs, jobs: { a: { run: 'echo "$given $plain" >> "$HERE/ran"' } } });
    const p = project(workflow({ given: {}, plain: 1, dropped: 1 }));
    const { id } = await p.first("-i", "given=007", "-i", "dropped=2");
    p.change(workflow({ given: {}, plain: 2 }));
    expect((await p.muster("resume", id, "w.json")).stderr).toContain("input changed: plain");
    expect(p.ran()).toEqual(["007 2"]);
    expect(await p.muster("resume", id, "-i", "given=1")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("FILE"),
    });
  });

  test("only files that changed at their source are copied again, and those that went from it are moved aside", async () => {
    const p = project(
      { jobs: { a: { files: ["a.txt"], run: note }, b: { files: ["in"], run: `${note}; cat in/* > seen` } } },
      { "a.txt": "a", "in/1 [x]\\n": "old ", "in/2": "source ", "in/3": "third", "in/4 ]$(x)": "!" },
    );
    const { id, workdir } = await p.first();
    p.write({ "in/1 [x]\\n": "new " });
    s.write({ [join(workdir, "in/2")]: "edited " });
    fs.rmSync(join(workdir, "in/3"));
    expect((await p.muster("resume", id, "w.json")).stderr).toContain("file changed: in/1");
    expect([p.ran(), s.read(workdir, "seen")]).toEqual([["b"], "new edited third!"]);

    for (const name of ["in/2", "in/4 ]$(x)"]) fs.rmSync(p.path(name));
    expect((await p.muster("resume", id, "w.json")).stderr).toContain("file changed: in/");
    expect([p.ran(), s.read(workdir, "seen")]).toEqual([["b"], "new edited third"]);
    expect(s.read(workdir, ".muster/withdrawn/in/4 ]$(x)")).toBe("!");
  });

  test("a failed publish is redone without its job, and fails the run again while its cluster cannot open", async () => {
    const a = { run: `${note}; echo 42 > result`, publish: [{ path: "result", to: "$HERE/out/" }] };
    const p = project(
      { jobs: { a: { ...a, bootstrap: 'test ! -e "$HERE/down"', revert: "true" } } },
      { out: "in the way" },
    );
    const { id, jobs } = await p.first();
    expect(jobs.a).toMatchObject({ state: "failed", reason: "publish" });
    fs.renameSync(p.path("out"), p.path("down"));
    expect((await p.muster("resume", id)).json).toMatchObject({ state: "failed", jobs: { a: { reason: "publish" } } });
    fs.rmSync(p.path("down"));
    const { json, stderr } = await p.muster("resume", id);
    expect([json.state, p.ran(), s.read(p.path("out/result"))]).toEqual(["succeeded", [], "42\n"]);
    expect(stderr).toContain("publish only: it failed");
  });

  test("with another base_dir everything runs again, and the folder that is left behind is named", async () => {
    const workflow = (base_dir) => ({ clusters: { one: { base_dir } }, jobs: { a: { run: note } } });
    const p = project(workflow("$HERE/small"));
    const { id, workdir } = await p.first();
    p.change(workflow("$HERE/large"));
    const { json, stderr } = await p.muster("resume", id, "w.json");
    expect([p.ran(), json.clusters.one.workdir]).toEqual([["a"], workdir.replace("small", "large")]);
    expect(stderr).toContain(`${workdir} on one is no longer this run's folder`);
  });

  test("a finished job's outputs are carried to a new job on another cluster", async () => {
    const clusters = { one: {}, two: { base_dir: "$HERE" } };
    const a = { cluster: "one", run: `${note}; echo 42 > result`, outputs: ["result"] };
    const p = project({ clusters, jobs: { a } });
    const { id } = await p.first();
    p.change({ clusters, jobs: { a, b: { cluster: "two", needs: ["a"], run: 'cat result >> "$HERE/ran"' } } });
    expect((await p.muster("resume", id, "w.json")).json.state).toBe("succeeded");
    expect(p.ran()).toEqual(["42"]);
  });

  test("a run that has not ended is neither resumed nor cleaned, and a cancelled one goes on once", async () => {
    const p = project({ jobs: { a: { run: `${note}; [[ -e $HERE/go ]] || sleep 600` } } });
    const { id } = (await p.muster("run", "w.json", "--detach")).json;
    await until(() => s.read(p.path("ran")));
    for (const verb of ["resume", "clean"])
      expect(await p.muster(verb, id)).toMatchObject({ code: 2, stderr: expect.stringContaining("has not ended") });
    await p.muster("cancel", id);
    p.write({ go: "", ran: "" });
    await Promise.all([p.muster("resume", id), p.muster("resume", id)]);
    expect((await p.muster("status", id, "--watch")).json.state).toBe("succeeded");
    expect(p.ran()).toEqual(["a"]);
  });
});

describe.concurrent("removing folders", () => {
  test("clean removes the run's folder, read-only parts too, and nothing that it links to", async () => {
    const run = `${note}; mkdir -p ro/deep; touch ro/deep/f; chmod -R a-w ro; ln -s "$HERE" link`;
    const p = project({ jobs: { a: { run } } });
    const { id, workdir } = await p.first();
    expect((await p.muster("clean", id)).json).toEqual({ removed: [{ cluster: "local", workdir }] });
    expect([s.exists(workdir), s.exists(`${workdir}.removing`), s.exists(p.path("w.json"))]).toEqual([
      false,
      false,
      true,
    ]);
    expect((await p.muster("clean", id)).json).toEqual({ removed: [] });
    expect((await s.run(["logs", id, "a"])).stderr).toContain("removed with the run's folder");
    expect((await p.muster("resume", id)).stderr).toContain("output gone");
    expect(p.ran()).toEqual(["a"]);
  });

  test("clean leaves a folder or a link that has taken the run's place", async () => {
    const p = project({ jobs: { a: { run: "touch result" } } });
    const { id, workdir } = await p.first();
    const refusal = { code: 1, stderr: expect.stringMatching(/^Cannot remove .*Muster did not make it.*\n$/) };
    fs.renameSync(workdir, p.path("moved"));
    fs.symlinkSync(p.path("moved"), workdir);
    expect(await p.muster("clean", id)).toMatchObject(refusal);
    fs.unlinkSync(workdir);
    s.write({ [join(workdir, "thesis.tex")]: "" });
    expect(await p.muster("clean", id)).toMatchObject(refusal);
    expect([s.exists(workdir, "thesis.tex"), s.exists(p.path("moved/result"))]).toEqual([true, true]);
  });

  test("cleanup: true leaves a folder that a cluster without it shares", async () => {
    const jobs = { a: { cluster: "one", run: "true" }, b: { cluster: "two", run: "touch result" } };
    const { state, workdir } = await project({ clusters: { one: { cleanup: true }, two: {} }, jobs }).first();
    expect([state, s.exists(workdir, "result")]).toEqual(["succeeded", true]);
  });

  test("cleanup: true waits until the whole run has succeeded", async () => {
    const p = project({
      clusters: { one: { cleanup: true }, two: { base_dir: "$HERE" } },
      jobs: { a: { cluster: "one", run: note }, b: { cluster: "two", needs: ["a"], run: 'test -e "$HERE/mended"' } },
    });
    const { id, workdir } = await p.first();
    expect(s.exists(workdir)).toBe(true);
    p.write({ mended: "" });
    const { state, clusters } = (await p.muster("resume", id)).json;
    expect([state, p.ran(), clusters.one.removed]).toEqual(["succeeded", [], true]);
    expect([s.exists(workdir), s.exists(clusters.two.workdir)]).toEqual([false, true]);
  });
});
