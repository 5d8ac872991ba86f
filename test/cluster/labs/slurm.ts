import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { account, freePort, Lab, until } from "./lab.ts";

const admin = userInfo().username;
const host = hostname().split(".")[0];

/** A real Slurm on loopback, with the nodes n1, n2... in the partition `main`. `settings` go into slurm.conf. */
export function startSlurm({ accounting = false, nodes = 2, cpus = 16, settings = {} } = {}) {
  const lab = new SlurmLab();
  return lab.started(() => lab.start({ accounting, nodes, cpus, settings }));
}

class SlurmLab extends Lab {
  /** What Slurm's commands need in their environment to find this cluster. */
  clientEnv = { SLURM_CONF: this.path("slurm.conf") };
  #munge = this.path("munge.sock");
  #ports = {};
  #nodes = [];

  async start({ accounting, nodes, cpus, settings }) {
    Object.assign(this.env, this.clientEnv);
    this.#nodes = Array.from({ length: nodes }, (_, n) => `n${n + 1}`);
    for (const name of ["controller", "accounting", "database", ...this.#nodes]) this.#ports[name] = await freePort();
    this.#configure(cpus, { ...(accounting && this.#accountingSettings()), ...settings });

    writeFileSync(this.path("munge.key"), randomBytes(128), { mode: 0o600 });
    const files = ["key", "pid", "seed"].map((kind) => `--${kind}-file=${this.path(`munge.${kind}`)}`);
    await this.up("munged", ["munged", "-F", "--origin=127.0.0.1", `--socket=${this.#munge}`, ...files], this.#munge);
    if (accounting) await this.#startAccounting();
    await this.startController();
    await Promise.all(this.#nodes.map((node) => this.#startNode(node)));
    await until(async () => (await this.run("sinfo", "-hN", "-o%T")) === "idle\n".repeat(nodes));
  }

  /** The jobs that the controller knows, a task of an array each: by default those that have not ended. */
  async queue(states = "pending,running,completing") {
    const rows = (await this.run("squeue", "-hr", `--states=${states}`, "-o%i|%j|%T|%N")).split("\n").filter(Boolean);
    return rows.map((row) => row.split("|")).map(([id, name, state, nodes]) => ({ id, name, state, nodes }));
  }

  startController() {
    return this.up("controller", ["slurmctld", "-D"], this.#ports.controller);
  }

  stopController() {
    return this.down("controller", "SIGTERM");
  }

  /** While frozen, the controller takes connections and answers none. */
  freezeController() {
    this.signal("controller", "SIGSTOP");
  }

  thawController() {
    this.signal("controller", "SIGCONT");
  }

  /** Pulls a node's plug, and spares the controller the minutes that it would take to notice. */
  async killNode(node) {
    await this.down(node);
    await this.run("scontrol", "update", `NodeName=${node}`, "State=DOWN", "Reason=unplugged");
  }

  async reviveNode(node) {
    await this.#startNode(node);
    await until(async () => /^(idle|mixed)\n/.test(await this.run("sinfo", "-hN", `--nodes=${node}`, "-o%T")));
  }

  #startNode(node) {
    mkdirSync(this.path(node), { recursive: true });
    return this.up(node, ["slurmd", "-D", "-N", node], this.#ports[node]);
  }

  #configure(cpus, settings) {
    const nodes = this.#nodes.map(
      (node) =>
        `NodeName=${node} NodeHostname=${host} NodeAddr=127.0.0.1 Port=${this.#ports[node]} CPUs=${cpus} RealMemory=64000 Gres=gpu:2\n`,
    );
    const general = lines({
      ClusterName: "lab",
      SlurmctldHost: `${host}(127.0.0.1)`,
      SlurmctldPort: this.#ports.controller,
      CommunicationParameters: "NoCtldInAddrAny,NoInAddrAny",
      SlurmUser: admin,
      SlurmdUser: admin,
      AuthInfo: `socket=${this.#munge}`,
      StateSaveLocation: this.path("state"),
      SlurmctldPidFile: this.path("controller.pid"),
      SlurmdPidFile: this.path("%n/pid"),
      SlurmdLogFile: this.path("%n/log"),
      SlurmdSpoolDir: this.path("%n"),
      TmpFS: this.path("%n"),
      SlurmdParameters: "config_overrides",
      MailProg: "/bin/true",
      ProctrackType: "proctrack/linuxproc",
      SelectType: "select/cons_tres",
      SelectTypeParameters: "CR_CPU",
      SchedulerParameters: "batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1",
      GresTypes: "gpu",
      ReturnToService: 2,
      MessageTimeout: 30,
      KillWait: 2,
      ...settings,
    });
    // Slurm takes any device file for a GPU.
    writeFileSync(this.path("gres.conf"), "Name=gpu File=/dev/zero\nName=gpu File=/dev/full\n");
    writeFileSync(this.path("slurm.conf"), `${general}${nodes.join("")}PartitionName=main Nodes=ALL Default=YES\n`);
  }

  #accountingSettings() {
    return {
      AccountingStorageType: "accounting_storage/slurmdbd",
      AccountingStorageHost: "127.0.0.1",
      AccountingStoragePort: this.#ports.accounting,
      AccountingStoragePass: this.#munge,
      AccountingStorageEnforce: "limits",
    };
  }

  async #startAccounting() {
    const { database, accounting } = this.#ports;
    const socket = `--socket=${this.path("database.sock")}`;
    const server = ["--no-defaults", `--datadir=${this.path("database")}`, `--user=${admin}`, "--skip-name-resolve"];
    const light = ["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"];
    await this.run("mariadb-install-db", ...server, ...light, "--skip-test-db");
    const listen = [socket, "--bind-address=127.0.0.1", `--port=${database}`];
    await this.up("database", ["mariadbd", ...server, ...light, ...listen], database);
    const password = randomBytes(12).toString("hex");
    const grant = `grant all on slurm_acct_db.* to slurm@'127.0.0.1' identified by '${password}'`;
    await this.run("mariadb", "--no-defaults", socket, `--user=${admin}`, `--execute=${grant}`);

    const settings = lines({
      AuthInfo: `socket=${this.#munge}`,
      CommunicationParameters: "NoInAddrAny",
      DbdHost: "localhost",
      DbdPort: accounting,
      SlurmUser: admin,
      PidFile: this.path("accounting.pid"),
      StorageType: "accounting_storage/mysql",
      StorageHost: "127.0.0.1",
      StoragePort: database,
      StorageUser: "slurm",
      StoragePass: password,
    });
    writeFileSync(this.path("slurmdbd.conf"), settings, { mode: 0o600 });
    await this.up("accounting", ["slurmdbd", "-D"], accounting);
    await this.run("sacctmgr", "-i", "add", "cluster", "lab");
    await this.run("sacctmgr", "-i", "add", "account", "research");
    await this.run("sacctmgr", "-i", "add", "user", account.username, "account=research");
  }
}

function lines(settings) {
  return Object.entries(settings)
    .map(([key, value]) => `${key}=${value}\n`)
    .join("");
}
