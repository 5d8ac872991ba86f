import { spawnSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { thisMachine } from "#local/settings";
import { decodeReply, encodePart, findReplies, mainFunction } from "#schedulers/parts";
import { readCommand, sendCommand } from "#services/commands";
import { scratch, until } from "#test/support/muster";
import { servedStack } from "#test/support/served";
import { deployment } from "./deployment.ts";

const { parameters, mainSteps } = JSON.parse(deployment("production").all("Document")[0].content);
const isAccepted = (parts) => new RegExp(parameters.parts.allowedPattern).test(parts);

beforeAll(() => expect(process.getuid(), "SSM's agent is root, so these tests must be").toBe(0));

/** Runs the deployed document as SSM's agent does: as root, from a file, with no input and no HOME. */
function run(parts) {
  expect(isAccepted(parts)).toBe(true);
  const place = scratch({ script: mainSteps[0].inputs.runCommand.join("\n").replace("{{ parts }}", parts) });
  const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", TMPDIR: place.folder, AGENTS_OWN: "secret" };
  const options = { env, cwd: "/", stdio: ["ignore", "pipe", "pipe"], encoding: "utf8", timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync("sh", ["-c", place.path("script")], options);
  return { status, stderr, replies: findReplies(stdout).map(({ body }) => decodeReply(body)) };
}

function send(...commands) {
  const encode = ([user, script], n) =>
    encodePart(user, mainFunction({ site: {}, script }), { label: `p${n}`, limit: 9000, url: "" });
  return run(commands.map(encode).join(" "));
}

test("a command runs as its user, with none of the agent's groups or environment", () => {
  const { status, replies } = send(["nobody", 'echo "$(id -un) $USER ${AGENTS_OWN-none}"; id -G; exit 194']);
  expect(status).toBe(0);
  expect(replies).toMatchObject([{ exitCode: 194, stdout: expect.stringMatching(/^nobody nobody none\n[1-9]\d*\n$/) }]);
});

test.each([
  ["root", "runs nothing as root"],
  ["0", "runs nothing as root"],
  ["no-such-user", "no such user"],
])("a command for %s is refused", (user, cause) => {
  expect(send([user, "echo ran"])).toEqual({ status: 1, stderr: expect.stringContaining(cause), replies: [] });
});

test("of several parts, root's is left out, and the first to end tells the others to", () => {
  const { status, replies } = send(["root", "echo ran"], ["nobody", "read -r; echo told"], ["nobody", "echo first"]);
  expect(status).toBe(0);
  // A part that is slow to stop is left behind, as it may be on a busy machine.
  expect([["told\n", "first\n"], ["first\n"]]).toContainEqual(replies.map(({ stdout }) => stdout));
});

test("the parameter admits nothing that the script's quotes or SSM would read as code", () => {
  expect(["a:b'; id; '", "a:b\nid", "a:{{ssm:/key}}", "a:$(id)"].filter(isAccepted)).toEqual([]);
});

test("what stands for the URL of a list of parts cannot give curl an option", () => {
  const place = scratch({ source: "text" });
  const listAt = (url) => run(`:${Buffer.from(url).toString("base64")}`);
  const refused = { status: 1, stderr: "", replies: [] };
  expect(listAt(`file://${place.path("source")}`)).toEqual(refused);
  expect(listAt(`http://127.0.0.1:1/\ntrace = ${place.path("written")}`)).toEqual(refused);
  expect(place.exists("written")).toBe(false);
});

test("one command carries forty users' parts, which is more than fits in SSM's 64 KB", async () => {
  const { stage, place } = await servedStack();
  const site = { instance: thisMachine, user: "nobody" };
  const parts = Array.from({ length: 40 }, (_, n) => ({ site, script: `touch ${place.path(`part-${n}`)}; read -r` }));
  parts.push({
    site,
    tag: "last",
    script: `until [ "$(ls ${place.folder} | wc -l)" = 40 ]; do sleep 0.2; done; echo all`,
  });
  const command = await sendCommand(stage, { parts, comment: "crowd", timeoutSeconds: 300 });
  const { replies } = await until(() => readCommand(stage, command), 300_000);
  expect(replies.find(({ tag }) => tag === "last")).toMatchObject({ stdout: "all\n" });
});

test("a run is refused, before any command, unless the instance's tags allow its stage and its user", async () => {
  const { api, instances, counters } = await servedStack();
  const instance = "mi-0123456789abcdef0";
  const refusal = async (tags, user) => {
    instances.set(instance, { id: instance, cwd: "/", env: {}, tags });
    const workflow = { clusters: { site: { instance, user } }, jobs: { one: { run: "true" } } };
    return (await api("POST", "/runs", { workflow })).message;
  };
  expect(await refusal({ "muster:users": "aero cfd" }, "admin")).toContain("may not run as admin");
  expect(await refusal({ "muster:users": "aero cfd" }, "root")).toContain("never run as root");
  expect(await refusal({ "muster:users": "" })).toContain("allows nobody");
  expect(await refusal({ "muster:stage": "other" })).toContain("knows no instance");
  const workflow = { clusters: { site: { instance: "i-0123456789abcdef0" } }, jobs: { one: { run: "true" } } };
  expect((await api("POST", "/runs", { workflow })).message).toContain("knows no instance");
  expect(counters.commands).toBe(0);
});
