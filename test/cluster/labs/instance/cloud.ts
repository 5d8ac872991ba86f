import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { Fleet } from "#test/support/fleet";
import { Scratch, until } from "#test/support/muster";

/** It holds the bridge and the instances' shared disk in namespaces of its own, until its input ends. */
const switchScript = `mount -t tmpfs -o size=256m,mode=755,nodev tmpfs shared
ip link add name switch type bridge
ip link set dev switch up
echo up
exec cat`;

const namespacesOf = (pid) =>
  `${execFileSync("readlink", ["mnt", "net", "pid", "uts", "ipc"], { cwd: `/proc/${pid}/ns` })}`.trim();

/** As boot.sh works it out. */
function addressOf(id) {
  const [a, b, c] = Buffer.from(id.slice(-6), "hex");
  return `10.${a}.${b}.${(c % 254) + 1}`;
}

async function withAddresses({ operation }, perform) {
  const reply = await perform();
  if (operation !== "RunInstances") return reply;
  const body = reply.body.replace(/(<instanceId>([^<]+).*?)127\.0\.0\.1/gs, (_, head, id) => head + addressOf(id));
  return { ...reply, body };
}

/** SSM's side of the agents in init.sh. They fetch their commands, so nothing privileged ever enters an instance. */
function commandService() {
  const commands = [];
  const server = createServer(async (request, response) => {
    const [, verb, key] = request.url.split("/");
    if (verb === "next") {
      const isDue = ({ id, taken }) => id === key && !taken;
      while (!request.socket.destroyed && !commands.some(isDue)) await once(server, "command");
      const number = commands.findIndex(isDue);
      if (number >= 0) response.end(`${number} ${Object.assign(commands[number], { taken: true }).script}`);
    } else if (verb === "cancelled") {
      const { signal, ended } = commands[key];
      if (signal?.aborted) response.end();
      signal?.addEventListener("abort", () => response.end());
      ended.promise.then(() => response.destroy());
    } else {
      const [code, ...streams] = (await text(request)).split("\n");
      const [stdout, stderr] = streams.map((stream) => `${Buffer.from(stream, "base64")}`);
      commands[key].ended.resolve({ exitCode: Number(code), stdout, stderr });
      response.end();
    }
  }).setMaxListeners(0);

  function run(id, script, signal?) {
    const ended = Promise.withResolvers();
    commands.push({ id, script, signal, ended });
    server.emit("command");
    return ended.promise;
  }
  return { server, run };
}

/** A stack whose instances are private namespaces on one bridge. `asRoot(id, script)` runs a command on one. */
export async function namespaceCloud(context) {
  if (process.getuid() !== 0) throw new Error("The instance lab makes namespaces, which needs root.");
  const lab = new Scratch();
  for (const folder of ["shared", "disk"]) mkdirSync(lab.path(folder));
  const options = {
    cwd: lab.folder,
    env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" },
    stdio: ["pipe", "pipe", "inherit"],
  };
  const hub = spawn("unshare", ["--mount", "--net", "bash", "--norc", "-ec", switchScript], options);
  const { server, run } = commandService();
  context.onTestFinished(() => {
    server.close().closeAllConnections();
    return lab.dispose();
  });
  server.listen(lab.path("agent.sock"));
  await until(() => hub.stdout.read());

  const socketPath = lab.path("stack.sock");
  const boot = [join(import.meta.dirname, "boot.sh"), namespacesOf(process.pid), namespacesOf(hub.pid), lab.folder];
  const fleet = new Fleet(context, {
    socketPath,
    nodeLauncher: ["nsenter", `--target=${hub.pid}`, "--mount", "--net", "bash", ...boot, socketPath],
    intercept: withAddresses,
    runner: ({ cwd, script, signal }) => run(basename(cwd), script, signal),
  });
  chmodSync(socketPath, 0o666);
  context.onTestFinished(({ task }) => {
    if (task.result.state !== "fail") return;
    for (const { id } of fleet.instances()) console.error(`${id}:\n${fleet.scratch.read("nodes", `${id}.log`)}`);
  });
  return { fleet, asRoot: run };
}
