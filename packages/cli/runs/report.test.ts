import fc from "fast-check";
import picocolors from "picocolors";
import { expect, test, vi } from "vitest";
import { printable, table } from "../output.ts";
import { jobLines } from "./overview.ts";
import { openProgress } from "./progress.ts";
import { report } from "./report.ts";

const plain = picocolors.createColors(false);
const job = (state, more = {}) => ({ state, attempts: 1, tasks: { [state]: 1 }, ...more });
const times = { createdAt: "2027-01-02T10:00:00Z", endedAt: "2027-01-02T10:02:03Z" };
const run = (more) => ({ id: "3f2a", name: "wing", state: "running", clusters: {}, jobs: {}, ...times, ...more });
const many = (stateOf) => Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`j${n}`, job(stateOf(n))]));

test("a failed run's report leads from the job to its log and folder", () => {
  const solve = { tasks: { succeeded: 2, failed: 1 }, failedTask: 1, attempts: 2, logTail: "diverged\n" };
  const jobs = {
    mesh: job("succeeded", { published: ["s3://results/wing.msh"] }),
    solve: job("failed", { ...solve, message: "It ran out of memory." }),
  };
  const clusters = {
    campus: { workdir: "/scratch/wing_3f2a" },
    burst: { provisioned: true, state: "closed", workdir: "/gone", nodes: [{}, {}] },
  };
  expect(report(run({ state: "failed", jobs, clusters }), plain)).toMatchInlineSnapshot(`
    "wing  3f2a  failed after 2m 3s
      mesh   succeeded
      solve  failed     2/3  1 failed; It ran out of memory. (attempt 2)

    Cluster burst: 2 nodes released

    Task 1 of job solve failed: It ran out of memory. (attempt 2)
      | diverged
      Whole log: muster logs 3f2a solve --task 1 [--stderr]

    Result: s3://results/wing.msh
    Folder: /scratch/wing_3f2a (on campus)
    To go on from here: muster resume 3f2a [FILE]"
  `);
});

test("a report marks a simulated run, an unreachable cluster and a head's address", () => {
  const clusters = {
    campus: { unreachableSince: times.createdAt, message: "ssh: timed out" },
    burst: { provisioned: true, state: "open", address: "10.0.0.4", nodes: [{}, { endedAt: times.endedAt }] },
  };
  const text = report(run({ simulated: true, jobs: { a: job("queued") }, clusters }), plain);
  expect(text).toContain("(simulated)");
  expect(text).toMatch(/Cluster campus: unreachable since 2027-01-0\d \d\d:\d\d:00; ssh: timed out/);
  expect(text).toContain("Cluster burst: 1 node, head at 10.0.0.4");
});

test("of 10,000 jobs, those that failed or run get the room", () => {
  const jobs = many((n) => ({ 9000: "running", 9999: "failed" })[n] ?? (n < 9000 ? "succeeded" : "pending"));
  expect(jobLines(run({ jobs }), plain, 4)).toEqual([
    "  j9000  running",
    "  j9001  pending",
    "  j9999  failed",
    "  and 9997 more: 9000 succeeded, 997 pending",
  ]);
});

test("a pipe gets a line for each change, and one line for a flood of them", async () => {
  const lines = [];
  const write = vi.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line.slice(9, -1)));
  const progress = await openProgress();
  const states = [
    () => "pending",
    (n) => (n ? "pending" : "running"),
    (n) => (n ? "pending" : "running"),
    () => "queued",
  ];
  for (const stateOf of states) progress.show(run({ jobs: many(stateOf) }));
  write.mockRestore();
  expect(lines).toEqual(["Run 3f2a of wing: running", "j0 running", "jobs: 10000 queued"]);
});

test("printable text holds no control character but line ends and tabs", () => {
  const pieces = fc.constantFrom("\x1b", "[", "]", "2J", "0;", "\x07", "\x9b", "\r", "\n", "\b", "\x7f", "é");
  const holds = (text) => !/[^\P{Cc}\n\t]/u.test(printable(text));
  fc.assert(fc.property(fc.string({ unit: pieces }), holds), { seed: 1 });
  expect(printable("\x1b[31mé\x1b[0m\r\n\tb")).toBe("é\n\tb");
});

test("in a narrow window a job's detail moves to lines of its own", () => {
  const jobs = { mesh: job("running"), solve: job("pending", { message: "Waiting for mesh, boundaries and 2 more." }) };
  expect(jobLines(run({ jobs }), plain, 9, 30)).toEqual([
    "  mesh   running",
    "  solve  pending",
    "    Waiting for mesh,",
    "    boundaries and 2 more.",
  ]);
});

test("a table gives up only as many spare columns as the window asks", () => {
  const at = (columns) => {
    vi.stubGlobal("process", { stdout: { columns } });
    const text = table([["one", "two", "six"]], [1, 2]);
    vi.unstubAllGlobals();
    return text;
  };
  expect([undefined, 13, 12, 2].map(at)).toEqual(["one  two  six", "one  two  six", "one  six", "one"]);
});

test("no text from a cluster reaches the terminal with its control characters", () => {
  const evil = "a\x1b]0;title\x07\x1b[2J\x9b1m\b";
  const jobs = { a: job("failed", { message: evil, logTail: evil, published: [evil] }) };
  const clusters = { campus: { workdir: evil, message: evil }, burst: { provisioned: true, nodes: [], address: evil } };
  expect(report(run({ state: "failed", message: evil, jobs, clusters }), plain)).not.toMatch(/[^\P{Cc}\n]/u);
});
