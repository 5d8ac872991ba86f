import { sh } from "./shell-text.ts";

/** A script without its comments and indents. Several travel in one command, and SSM takes only 64 KB. */
export function lean(script: string): string {
  return script.replace(/^ *(#.*)?\n|^ +/gm, "");
}

/** Defines `write`, which puts these files in the current folder. */
export function writeFunction(files: Record<string, string>): string {
  const writes = Object.entries(files).map(([name, text]) => sh`printf %s ${text} >${name}`);
  return `write() {\n${writes.join(" &&\n")}\n}`;
}
