import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { sh } from "#schedulers/shell-text";
import { Lab } from "./lab.ts";

/** A stand-in for `pbs` or `torque`. Its queue `workq` runs jobs at once, `full` takes none, and arrays hold 4. */
export function startPbs(flavour) {
  return new PbsLab(flavour);
}

class PbsLab extends Lab {
  clientEnv = { PATH: `${this.path("bin")}:${process.env.PATH}` };
  #spool = this.accountFolder("spool");

  constructor(flavour) {
    super();
    const program = this.path("stand-in.mjs");
    copyFileSync(new URL("pbs-stand-in.js", import.meta.url), program);
    mkdirSync(this.path("bin"));
    for (const command of ["qsub", "qstat", "qselect", "qdel"]) {
      const script = sh`#!/bin/bash\nexec ${[process.execPath, program, flavour, this.#spool, command]} "$@"\n`;
      writeFileSync(this.path("bin", command), script, { mode: 0o755 });
    }
  }

  /** The tasks that have not ended. */
  queue() {
    const files = readdirSync(this.#spool).filter((file) => file.endsWith(".json"));
    const tasks = files.map((file) => JSON.parse(readFileSync(`${this.#spool}/${file}`, "utf8")));
    return tasks.filter(({ state }) => "QHR".includes(state));
  }

  stopController() {
    writeFileSync(`${this.#spool}/down`, "");
  }

  startController() {
    rmSync(`${this.#spool}/down`);
  }
}
