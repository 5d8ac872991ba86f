import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "#test/support/muster";

const workflow = `
clusters:
  burst: { provision: { count: 1 } }
env: { KEY: { secret: key } }
jobs:
  mesh:
    run: echo mesh >> "$HERE/ran"; head -c 3000 /dev/urandom | tee "$HERE/said"; mkdir -p grid; echo 42 > grid/cells
    outputs: [grid]
  solve:
    needs: [mesh]
    run: cat grid/cells; echo "key $KEY"; test -e "$HERE/mended"
`;

test("logs outlive provisioned nodes, a resume brings their outputs back, and clean removes what was saved", async () => {
  const s = scratch({ "w.yaml": workflow });
  Object.assign(s.env, { HERE: s.folder, MUSTER_SECRET_KEY: "first-key" });
  const { id, ...first } = await s.json(["run", "w.yaml"]);
  expect(first).toMatchObject({ state: "failed", clusters: { burst: { state: "closed" } } });
  const logs = async (...args) => (await s.run(["logs", id, ...args])).stdout;
  expect([await logs("solve"), await logs("solve", "--tail", "1")]).toEqual(["42\nkey ***\n", "key ***\n"]);
  expect(await s.run(["logs", id, "solve", "--stderr", "--follow"])).toMatchObject({ code: 0, stdout: "" });

  s.write({ mended: "" });
  expect(await s.json(["resume", id], { env: { MUSTER_SECRET_KEY: "renewed-key" } })).toMatchObject({
    state: "succeeded",
  });
  expect([s.read("ran"), await logs("solve"), await logs("mesh")]).toEqual(["mesh\n", "42\nkey ***\n", s.read("said")]);
  expect(await s.json(["nodes"])).toEqual([]);

  const saved = () =>
    readdirSync(join(s.musterHome, "bucket"), { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && join(entry.parentPath, entry.name).includes("saved"),
    );
  expect(saved()).not.toEqual([]);
  expect((await s.run(["clean", id])).code).toBe(0);
  expect(saved()).toEqual([]);
  expect((await s.json(["resume", id, "--dry-run"])).redo[0]).toMatchObject({ job: "mesh", cause: "gone" });
}, 300_000);
