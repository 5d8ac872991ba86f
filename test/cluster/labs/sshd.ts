import { chownSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { quote } from "#schedulers/shell-text";
import { account, asAccountSeeing, freePort, Lab } from "./lab.ts";

/**
 * A login node and a jump host on loopback, both run by `account`. Its destinations are `login`, `behind-jump`,
 * `stranger` (whose host key is not known), `no-key` (which turns the client away) and `second-factor` (which does too,
 * until `logInByHand`). Commands there see `env`.
 */
export function startSshd({ env = {} } = {}) {
  const lab = new SshLab();
  return lab.started(() => lab.start(env));
}

class SshLab extends Lab {
  /** The account's home on the login node. */
  home = this.accountFolder("home");
  /** First on the login node's PATH. */
  bin = this.path("remote-bin");
  /** ssh ignores $HOME, so this PATH leads to an `ssh` that reads the lab's config in place of the user's. */
  clientEnv = { PATH: `${this.path("bin")}:${process.env.PATH}` };
  #ports = {};

  async start(env) {
    for (const key of ["host", "client"]) await this.run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key);
    chownSync(this.path("host"), account.uid, account.gid);
    this.#ports = { login: await freePort(), jump: await freePort() };
    this.#configureServers({ HOME: this.home, ...env, PATH: `${this.bin}:${env.PATH ?? process.env.PATH}` });
    await this.#configureClient();
    await Promise.all([this.#serve("login"), this.#serve("jump")]);
  }

  /** Runs shell code on the login node, and gives its stdout. */
  async shell(code) {
    return (await this.run(this.path("bin/ssh"), "login", code)).replace(/^.*\n/, "");
  }

  /** Opens the shared connection that the config names for `second-factor`. */
  logInByHand() {
    const ssh = [this.path("bin/ssh"), "-MN", "-oPubkeyAuthentication=yes", "second-factor"];
    return this.up("by-hand", ssh, this.path("shared"));
  }

  /** Puts a program on the login node's PATH. */
  install(name, script) {
    writeFileSync(`${this.bin}/${name}`, `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  }

  /** How many times a client has logged in. */
  logins(server = "login") {
    return readFileSync(this.path(`${server}.log`), "utf8").match(/^Accepted /gm)?.length ?? 0;
  }

  /** Cuts the open connections and refuses new ones. */
  dropLink() {
    return this.down("login");
  }

  restoreLink() {
    return this.#serve("login");
  }

  /** `nobody` cannot log in, so sshd gets account files of its own, in a private mount namespace. */
  #serve(name) {
    const sshd = ["/usr/sbin/sshd", "-De", "-f", this.path("sshd_config"), "-p", String(this.#ports[name])];
    const withShell = asAccountSeeing({ "/etc/passwd": this.path("passwd"), "/etc/shadow": this.path("shadow") });
    return this.up(name, [...withShell, ...sshd], this.#ports[name]);
  }

  #configureServers(env) {
    mkdirSync(this.bin);
    const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}`);
    // /etc/profile resets the PATH of a login shell.
    writeFileSync(`${this.home}/.bash_profile`, `${exports.join("\n")}\n`);
    chownSync(`${this.home}/.bash_profile`, account.uid, account.gid);
    const greeting = "echo 'Welcome to Bison3, 4101 users are online'";
    this.install("session", [...exports, greeting, 'cd && exec bash -c "$SSH_ORIGINAL_COMMAND"'].join("\n"));
    writeFileSync(this.path("banner"), "Authorised use only. Error reports: extension 4102.\n");
    writeFileSync(this.path("passwd"), `${account.username}:x:${account.uid}:${account.gid}::${this.home}:/bin/bash\n`);
    writeFileSync(this.path("shadow"), `${account.username}:*:::::::\n`);
    writeFileSync(
      this.path("sshd_config"),
      `ListenAddress 127.0.0.1
      HostKey ${this.path("host")}
      AuthorizedKeysFile ${this.path("client.pub")}
      AuthenticationMethods publickey
      StrictModes no
      PidFile none
      Banner ${this.path("banner")}
      ForceCommand ${this.bin}/session`,
    );
  }

  async #configureClient() {
    writeFileSync(this.path("known_hosts"), `lab ${readFileSync(this.path("host.pub"), "utf8")}`);
    writeFileSync(
      this.path("ssh_config"),
      `Host jump
        Port ${this.#ports.jump}
      Host behind-jump
        ProxyJump jump
      Host stranger
        HostKeyAlias stranger
      Host no-key
        PubkeyAuthentication no
      Host second-factor
        PubkeyAuthentication no
        ControlPath ${this.path("shared")}
      Host *
        HostName 127.0.0.1
        Port ${this.#ports.login}
        User ${account.username}
        HostKeyAlias lab
        IdentityFile ${this.path("client")}
        IdentitiesOnly yes
        IdentityAgent none
        KexAlgorithms curve25519-sha256
        UserKnownHostsFile ${this.path("known_hosts")}`,
    );
    mkdirSync(this.path("bin"));
    const ssh = (await this.run("sh", "-c", "command -v ssh")).trim();
    writeFileSync(this.path("bin/ssh"), `#!/bin/sh\nexec ${ssh} -F ${this.path("ssh_config")} "$@"\n`, { mode: 0o755 });
  }
}
