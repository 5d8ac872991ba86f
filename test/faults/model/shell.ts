const wordPattern = /(?:\$'[^']*'|[^\s'()])+/g;

const unquote = (word: string) =>
  word.replace(/\$'([^']*)'/g, (_, text) =>
    text.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
  );

/** Undoes the quoting of `sh`. */
export const words = (line: string) => (line.match(wordPattern) ?? []).map(unquote);

/** The arguments on each line of a script that calls this function with plain or quoted words. */
export function callsOf(script: string, name: string): string[][] {
  return [...script.matchAll(new RegExp(`^${name} ((?:\\w|\\$').*?)(?: \\|\\| .*)?$`, "gm"))].map(([, rest]) =>
    words(rest),
  );
}

export function variable(script: string, name: string): string | undefined {
  const word = new RegExp(`(?:^| )${name}=(\\$'[^']*'|[\\w./:@+,-]+)(?: |$)`, "m").exec(script)?.[1];
  return word && unquote(word);
}

export const list = (script: string, name: string) =>
  words(new RegExp(`${name}=\\(((?:\\$'[^']*'|[^)])*)\\)`).exec(script)?.[1] ?? "");

/** The files that `writeFunction` would write. */
export function filesIn(script: string): Record<string, string> {
  const writes = [...script.matchAll(/^printf %s (\$'[^']*'|\S+) >(\S+)/gm)];
  return Object.fromEntries(writes.map(([, text, name]) => [name, unquote(text)]));
}

/** The scripts that a part sends on to the cluster. */
export const clusterScripts = (main: string) =>
  [...main.matchAll(/on_cluster (\$'[^']*')/g)].map(([, code]) => unquote(code));

export const encode = (text: string) => `=${Buffer.from(text).toString("base64")}`;
