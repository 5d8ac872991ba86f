import { quoted } from "./problems.ts";

/** Setting one of these breaks bash itself, or Muster's own variables. */
const ownedByShell =
  /^(_|IFS|ENV|BASH(PID|OPTS|_.*)?|SHELLOPTS|E?UID|PPID|GROUPS|S?RANDOM|SECONDS|LINENO|FUNCNAME|PIPESTATUS|OPTIND|(OLD)?PWD|PS4|CDPATH|GLOBIGNORE|POSIXLY_CORRECT|MUSTER_.*)$/;

/** Fine to set on purpose in `env`, but not as the side effect of naming an input or a column. */
const ownedBySystem =
  /^(PATH|HOME|USER|LOGNAME|SHELL|HOSTNAME|TMPDIR|LANG|LC_[A-Z]+|LD_[A-Z_]+|(SLURM|SBATCH|PBS)_.*)$/;

/** Each of these rules says what is wrong with a name, if anything is. */
export type NameRule = (name: string) => string | undefined;

/** Jobs and clusters: safe as a file name, a scheduler's job name and an object's key. */
export const plainName: NameRule = (name) => {
  if (name in Object.prototype) return `${quoted(name)} is reserved. Choose another name.`;
  if (/^\w[\w.-]{0,99}$/.test(name)) return undefined;
  return `${quoted(name)} cannot be a name. Use up to 100 letters, digits, "_", "-" and ".", and start with a letter or digit.`;
};

export const clusterName: NameRule = (name) =>
  name.length > 60 ? "a cluster's name has at most 60 characters." : plainName(name);

/** Roles and port labels, which become part of variables' names. */
export const identifier: NameRule = (name) => {
  if (/^[A-Za-z_]\w*$/.test(name)) return plainName(name);
  return `${quoted(name)} cannot name a variable. Use letters, digits and "_", and do not start with a digit.`;
};

export const envName: NameRule = (name) =>
  ownedByShell.test(name)
    ? `${name} belongs to ${name.startsWith("MUSTER_") ? "Muster" : "the shell"}. Choose another name.`
    : identifier(name);

/** Inputs and sweep values. */
export const valueName: NameRule = (name) =>
  ownedBySystem.test(name)
    ? `jobs would get this as $${name}, which they rely on. Choose another name.`
    : envName(name);

/** Letters and digits with their accents dropped, and one `separator` for each run of anything else. */
export function slug(text: string, unwanted: RegExp, separator: string): string {
  const words = text.normalize("NFKD").replace(/\p{M}/gu, "").split(unwanted);
  return words.filter(Boolean).join(separator);
}

/** A workflow's name is free text, but also goes into its folder's name and the scheduler's job names. */
export const folderName = (text: string): string =>
  slug(text, /[^\w.-]+/, "-")
    .replace(/^[.-]+/, "")
    .slice(0, 100);
