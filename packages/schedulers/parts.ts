import type { Site } from "#core/run/state";
import { lean } from "./library.ts";
import part from "./node/part.sh";
import ssh from "./node/ssh.sh";
import type { Reply } from "./scheduler.ts";
import { sh, withoutPlaces } from "./shell-text.ts";

/** What a command does as one user. */
export interface Part {
  site: Site;
  /** Runs on the SSM instance, where it has `on_cluster CODE`, `download URL` and `upload URL FILE`. */
  script: string;
  /** Files with a submitter's environment. The first that exists is loaded. */
  environments?: (string | undefined)[];
  /** Comes back with the reply. Of `[a-z0-9]`. */
  tag?: string;
}

/** The exit code of `ssh` itself. */
export const linkFailed = 255;

/** The line of a part's script that runs `code` on the cluster, through the SSH hop if there is one. */
export const onCluster = (code: string) => sh`on_cluster ${code}`;

/** Defines `main` as the part's work. */
export function mainFunction({ site, script, environments = [] }: Part): string {
  const files = environments.filter((file) => file !== undefined);
  const hop = site.ssh ? [...(site.jump ? ["-J", site.jump] : []), "--", site.ssh] : [];
  return [
    ...(site.ssh ? [lean(ssh)] : []),
    "main() {",
    ...(files.length > 0 ? [sh`load_environment ${files} || return`] : []),
    ...(site.ssh ? [sh`hop=(${hop})`, "share_connection"] : []),
    script,
    "}",
  ].join("\n");
}

/** `main` is the function's text, or the signed URL of it. */
export function encodePart(
  user: string,
  main: string | URL,
  reply: { label: string; limit: number; url: string },
): string {
  const define = typeof main === "string" ? main : sh`_main=$(download ${main.href}) && eval "$_main" || exit 1`;
  const code = [lean(part), define, sh`reply ${reply.label} ${reply.limit} ${reply.url}`].join("\n");
  return `${user}:${Buffer.from(code).toString("base64")}`;
}

/** The reply lines in a command's output, as label and body. The closing dot shows that a line was not cut. */
export function findReplies(output: string): { label: string; body: string }[] {
  return [...output.matchAll(/^muster-reply ([a-z0-9-]+) (\S+) \.$/gm)].map(([, label = "", body = ""]) => ({
    label,
    body,
  }));
}

export function decodeReply(body: string): Reply {
  const text = Buffer.from(body, "base64").toString();
  const [stderr = "", exitCode, ...stdout] = text.split("\x1e").reverse();
  return { exitCode: Number(exitCode), stdout: stdout.reverse().join("\x1e"), stderr: withoutPlaces(stderr) };
}
