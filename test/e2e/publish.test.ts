import { createHash, randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "vitest";
import { Scratch } from "#test/support/muster";
import { ckanStandIn, serve } from "#test/support/web-servers";

const s = new Scratch();
const token = randomBytes(12).toString("hex");
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const ckan = await ckanStandIn({ token, dataset: "wing", maxBytes: 1000 });
const received = new Map();
let cuts = 0;
const web = await serve(async (request) => {
  const { url, method, headers } = request;
  if (url.startsWith("/denied")) return [403, "<h1>Not for you</h1>"];
  if (url === "/moved") return [302, "", { location: "/source" }];
  if (method !== "PUT") return url === "/source" ? [200, "from the web"] : [404];
  if (url.startsWith("/cut") && cuts++ === 0) return undefined;
  const bytes = await buffer(request);
  received.set(decodeURIComponent(url), { size: bytes.length, sha256: sha256(bytes), headers });
  return [201];
});
afterAll(async () => {
  for (const server of [ckan, web]) server.close();
  await s.dispose();
});

async function run(name, workflow, env = {}) {
  s.write({ [`${name}.json`]: JSON.stringify(workflow) });
  const view = await s.json(["run", `${name}.json`], { env: { MUSTER_SECRET_CKAN: token, ...env } });
  return { ...view, workdir: Object.values(view.clusters)[0].workdir };
}

const tree = (folder) => readdirSync(s.path(folder), { recursive: true }).sort();

describe.concurrent("publish", () => {
  test("to a folder keeps paths, modes and odd names, and takes sweep values as text", async () => {
    const jobs = {
      make: {
        sweep: { v: ["$HOME", "a b"] },
        dir: "d-${{ sweep.v }}",
        run: `mkdir -p out/none; echo "$v" > out/$'line\\nbreak'; : > out/-é; chmod 750 out/-é`,
        publish: [{ path: "out", to: "~/shelf/${{ sweep.v }}" }],
      },
    };
    expect((await run("folder", { jobs })).state).toBe("succeeded");
    const out = s.path(s.home, "shelf/$HOME/d-$HOME/out");
    expect(tree(out)).toEqual(["-é", "line\nbreak", "none"]);
    expect([s.read(out, "line\nbreak"), statSync(`${out}/-é`).mode & 0o777]).toEqual(["$HOME\n", 0o750]);
    expect(readdirSync(s.path(s.home, "shelf/a b"))).toEqual(["d-a b"]);
  });

  test("to a URL sends each file with its digest, streams a large one, and repeats one that was cut off", async () => {
    const publish = [
      { path: "*.dat", to: `${web.url}/put/` },
      { path: "a b#?.dat", to: `${web.url}/cut/named?signature=secret` },
    ];
    const make = { run: "echo a > 'a b#?.dat'; : > empty.dat; truncate -s 33M big.dat", publish };
    const { state, jobs } = await run("web", { jobs: { make } });
    expect(state).toBe("succeeded");
    expect(received.get("/put/big.dat").sha256).toBe(sha256(Buffer.alloc(33 * 2 ** 20)));
    expect(received.get("/put/empty.dat").size).toBe(0);
    expect(received.get("/put/a b#?.dat").headers["content-md5"]).toBe(
      createHash("md5").update("a\n").digest("base64"),
    );
    expect([received.get("/cut/named?signature=secret").sha256, cuts]).toEqual([sha256("a\n"), 2]);
    expect(jobs.make.published).toContain(`${web.url}/cut/named`);
  });

  test("that fails, fails its own job and the run, and says why", async () => {
    const job = (run, path, to = "~/refused") => ({ run, publish: [{ path, to }] });
    s.write({ private: "not a result" });
    const { state, jobs } = await run("refused", {
      jobs: {
        denied: job("touch a", "a", `${web.url}/denied/`),
        absent: job("true", "*.png"),
        linked: job(`ln -s ${s.path("private")} link`, "link"),
        climbs: job("true", "[.][.]/*/*"),
        fine: job("touch b", "b"),
        after: { needs: ["denied"], run: "true" },
      },
    });
    expect([state, jobs.fine.state, jobs.after.state]).toEqual(["failed", "succeeded", "succeeded"]);
    expect(jobs.denied).toMatchObject({ state: "failed", reason: "publish" });
    expect(jobs.denied.message).toContain("answered 403 Not for you");
    expect(jobs.absent.message).toBe('No file matches "*.png".');
    expect(jobs.linked.message).toContain("a link to outside the run's folder");
    expect([jobs.climbs.reason, tree(s.path(s.home, "refused"))]).toEqual(["publish", ["b"]]);
  });

  test("to CKAN leaves one resource a file after a lost reply and a second run, and links what is too large", async () => {
    const place = { url: ckan.url, dataset: "wing", token: { secret: "ckan" }, overflow: `${web.url}/overflow/` };
    const workflow = (text) => ({
      jobs: { make: { run: `echo ${text} > lift.csv; seq 999 > big.csv`, publish: [{ path: "*.csv", ckan: place }] } },
    });
    ckan.loseReplies = 1;
    expect((await run("ckan-1", workflow("one"))).state).toBe("succeeded");
    expect((await run("ckan-2", workflow("two"))).state).toBe("succeeded");
    expect(ckan.resources.toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject([
      {
        name: "big.csv",
        url: `${web.url}/overflow/big.csv`,
        hash: `sha256:${received.get("/overflow/big.csv").sha256}`,
      },
      { name: "lift.csv", url_type: "upload", hash: `sha256:${sha256("two\n")}` },
    ]);
    expect([...ckan.files.values()].map(String)).toEqual(["two\n"]);
  });

  test("to CKAN with a wrong token fails without showing the token", async () => {
    const publish = [{ path: "a", ckan: { url: ckan.url, dataset: "wing", token: { secret: "ckan" } } }];
    const view = await run(
      "token",
      { jobs: { make: { run: "touch a", publish } } },
      { MUSTER_SECRET_CKAN: "stale-key" },
    );
    expect(view.jobs.make.message).toMatch(/package_show answered 403 .*Access denied: \*\*\*/);
  });
});

describe.concurrent("files from the web", () => {
  test("follow a redirect, and a missing one fails the run before any job starts", async () => {
    const jobs = { read: { run: "grep web in/data" } };
    const [found, missing] = await Promise.all(
      ["moved", "gone"].map((name) => run(name, { files: [{ from: `${web.url}/${name}`, to: "in/data" }], jobs })),
    );
    expect(found.state).toBe("succeeded");
    expect(missing.jobs.read).toMatchObject({ reason: "transfer", attempts: 0 });
    expect(missing.jobs.read.message).toMatch(/404\nCannot download .*\/gone/);
    expect(s.exists(missing.workdir, "in/data")).toBe(false);
  });
});
