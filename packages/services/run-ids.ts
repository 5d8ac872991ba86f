import { hash } from "node:crypto";

export const runIdLength = 10;

/** Without the letters that are taken for digits. */
const alphabet = "0123456789abcdefghjkmnpqrstvwxyz";

export function runIdOf(key: string): string {
  const bytes = hash("sha256", key, "buffer").subarray(0, runIdLength);
  return [...bytes].map((byte) => alphabet[byte % alphabet.length]).join("");
}

/** Muster names its executions after their run, and names a run that the console started after its execution. */
export function runIdOfExecution(name: string): string {
  return /^(\w{10})-g\d+-e\d+$/.exec(name)?.[1] ?? runIdOf(name);
}
