import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { buffer } from "node:stream/consumers";
import tar from "tar-stream";
import { afterAll, describe, expect, test } from "vitest";
import { Scratch, until } from "#test/support/muster";
import { serve } from "#test/support/web-servers";

const s = new Scratch();
afterAll(() => s.dispose());

const clusters = { here: {}, cloud: { provision: { count: 0 } } };
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const tree = (folder) => fs.readdirSync(s.path(folder), { recursive: true }).sort();

function run(name, workflow, args = [], env = {}) {
  s.write({ [`${name}.json`]: JSON.stringify(workflow) });
  return s.json(["run", `${name}.json`, ...args], { env });
}

function emptyFolder(name) {
  fs.mkdirSync(s.path(name));
  return s.path(name);
}

describe.concurrent("outputs", () => {
  test("cross clusters, outlive their nodes after a failure, come back on resume, and are fetched once", async () => {
    const jobs = {
      mesh: {
        cluster: "here",
        run: `mkdir -p m/none; printf '#!/bin/sh\\necho tool' > m/tool; chmod +x m/tool; echo odd > m/$'it\\'s\\n"é"'`,
        outputs: ["m"],
      },
      solve: {
        cluster: "cloud",
        needs: ["mesh"],
        sweep: { angle: ["2.50"] },
        run: "[ -d m/none ] && m/tool > lift-$angle && cat m/it* >> lift-$angle",
        outputs: ["lift-${{ sweep.angle }}"],
      },
      train: {
        cluster: "cloud",
        needs: ["solve"],
        run: "cat lift-* >> checkpoint; echo last words; [ $(wc -l < checkpoint) = 4 ]",
        outputs: ["checkpoint"],
      },
    };
    const { id, state, clusters: ended } = await run("cross", { inputs: { mesh: "fine" }, clusters, jobs });
    expect([state, s.exists(ended.cloud.workdir)]).toEqual(["failed", false]);
    expect((await s.run(["logs", id, "train"])).stdout).toBe("last words\n");
    const { files } = await s.json(["manifest", id, "--job", "solve"]);
    const inputs = { mesh: "fine", angle: "2.50" };
    expect(files).toMatchObject([{ path: "lift-2.50", size: 9, sha256: sha256("tool\nodd\n"), task: 0, inputs }]);

    expect((await s.run(["fetch", id, "--to", "got"])).stdout).toMatch(/^Fetched 4 files \(41 B\) into .*got\.\n$/);
    expect(tree("got")).toEqual(["checkpoint", "lift-2.50", "m", 'm/it\'s\n"é"', "m/none", "m/tool"]);
    expect(execFileSync(s.path("got/m/tool"), { encoding: "utf8" })).toBe("tool\n");

    expect((await s.json(["resume", id])).state).toBe("succeeded");
    s.write({ "got/m/tool": "#!/bin/sh\necho TOOL" });
    const again = await s.json(["fetch", id, "--to", "got"]);
    expect(again.fetched.map(({ path }) => path).sort()).toEqual(["checkpoint", "m/tool"]);
    expect([again.skipped.length, s.read("got/checkpoint")]).toEqual([2, "tool\nodd\n".repeat(2)]);
  });

  test("are matched by braces and past a broken link, and saved with a link back up in them", async () => {
    const make = {
      run: "mkdir d; touch d/x b.svg c.txt; ln -s . d/loop; ln -s gone a.svg",
      outputs: ["d", "*.{png,svg}"],
    };
    const { id, state } = await run("globs", { clusters: { cloud: clusters.cloud }, jobs: { make } });
    expect([state, (await s.run(["fetch", id, "--to", "globbed"])).code]).toEqual(["succeeded", 0]);
    expect(tree("globbed")).toEqual(["b.svg", "d", "d/x"]);
  });

  test("that cannot be saved keep their node, and the user is told, until the run is cancelled", async () => {
    const make = { run: "mkdir out; echo a > out/good; echo b > out/$'\\xff'", outputs: ["out"] };
    const { id } = await run("unsaved", { clusters: { cloud: clusters.cloud }, jobs: { make } }, ["--detach"]);
    const kept = await until(async () =>
      [(await s.json(["status", id])).clusters.cloud].find(({ message }) => message),
    );
    expect(kept.message).toMatch(/^Saving .* failed: .* is not UTF-8.* kept until .*muster cancel/);
    expect([kept.state, s.exists(kept.workdir, "out/good")]).toEqual(["open", true]);
    expect((await s.json(["cancel", id])).jobs.make.message).toContain("could not be saved before the nodes went");
    const { code, json } = await s.run(["fetch", id, "--to", "rescued", "--json"]);
    expect([code, json.problems.length, s.read("rescued/out/good")]).toEqual([1, 1, "a\n"]);
  });
});

describe.concurrent("nothing is written outside", () => {
  test("the run's folder or the fetch folder, through a link that is there", async () => {
    const outside = emptyFolder("outside-links");
    const jobs = {
      make: { cluster: "here", run: "mkdir out; echo a > out/a; echo b > b", outputs: ["out/*", "b"] },
      use: { cluster: "other", needs: ["make"], bootstrap: `ln -s ${outside} out`, run: "true" },
    };
    const view = await run("links", { clusters: { here: {}, other: { base_dir: "~/other" } }, jobs });
    expect(view.jobs.use).toMatchObject({ reason: "transfer", message: expect.stringContaining("take out/a outside") });

    fs.symlinkSync(outside, `${emptyFolder("linked")}/out`);
    fs.symlinkSync(`${outside}/b`, s.path("linked/b"));
    const { code, stderr } = await s.run(["fetch", view.id, "--to", "linked"]);
    expect([code, s.read("linked/b"), tree(outside)]).toEqual([1, "b\n", []]);
    expect(stderr).toContain('Cannot fetch "out/a": it would be outside');
  });

  test("the run's folder, by an uploaded archive", async () => {
    const outside = emptyFolder("outside-archive");
    const archive = tar.pack();
    archive.entry({ name: "../../../work/outside-archive/climbed" }, "x");
    archive.entry({ name: `${outside}/absolute` }, "x");
    archive.entry({ name: "link", type: "symlink", linkname: outside });
    archive.entry({ name: "link/through" }, "x");
    archive.finalize();
    s.write({ "hostile.tar": await buffer(archive) });
    await s.run(["ls"]);
    const { socketPath } = await s.json(["stack", "status"]);
    const curl = (...args) => execFileSync("curl", ["-sS", "--noproxy", "*", "--unix-socket", socketPath, ...args]);
    const post = (path, body) => JSON.parse(`${curl("-d", JSON.stringify(body), `http://muster.localhost${path}`)}`);
    const upload = post("/uploads", {});
    curl("-T", s.path("hostile.tar"), upload.url);
    const workflow = { files: ["link/through"], jobs: { use: { run: "true" } } };
    const { id } = post("/runs", {
      workflow,
      upload: { archive: upload.archive, digests: { "link/through": sha256("x") } },
    });
    expect((await s.json(["status", id, "--watch"])).jobs.use.reason).toBe("transfer");
    expect(tree(outside)).toEqual([]);
  });

  test("the run's folder, by a key in a bucket", async () => {
    const contents = "<Contents><Key>in/../../climbed</Key><Size>1</Size></Contents>";
    const bucket = await serve(async () => [200, `<ListBucketResult>${contents}</ListBucketResult>`]);
    const env = { AWS_ENDPOINT_URL: bucket.url, AWS_ACCESS_KEY_ID: "dummy", AWS_SECRET_ACCESS_KEY: "dummy" };
    const workflow = { files: [{ from: "s3://data/in/" }], jobs: { use: { run: "true" } } };
    const { jobs } = await run("keys", workflow, [], env).finally(bucket.close);
    expect(jobs.use.message).toContain('the key "in/../../climbed" leads outside its folder');
  });
});
