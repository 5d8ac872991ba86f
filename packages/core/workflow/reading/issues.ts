import type { z } from "zod";
import { quoted, suggestion } from "../problems.ts";
import { isMap } from "./document.ts";
import { Expression } from "./expressions.ts";
import type { Place } from "./place.ts";

type Issue = z.core.$ZodIssue;

const shapes: Record<string, string> = { object: "a map", record: "a map", array: "a list" };

/** What other tools call a key, where that is too far from ours for spelling to find it. */
const synonyms = new Map(
  Object.entries({
    run: ["command", "cmd", "shell"],
    needs: ["depends", "depends_on", "dependencies", "after", "requires"],
    sweep: ["matrix", "array"],
    env: ["environment"],
    retry: ["retries"],
    jobs: ["steps", "tasks"],
    time: ["walltime", "timeout", "time_limit"],
    memory: ["mem", "ram"],
    cpus: ["cores", "threads", "cpus_per_task"],
    ranks: ["ntasks", "tasks"],
    partition: ["queue"],
    ssh: ["host"],
  }),
);

/** Puts one of zod's issues in the user's terms, at its place in the file. */
export function report(issue: Issue, root: Place): void {
  const place = root.at(...issue.path.filter((key) => typeof key !== "symbol"));
  if (issue.code === "invalid_union") {
    const meant = issue.errors.find((branch) => !branch.some((each) => wrongShape(each, place)));
    if (meant) for (const each of meant) report(each, place);
    else refuseShape(issue, place);
  } else if (issue.code === "unrecognized_keys" && isMap(place.value)) {
    for (const key of issue.keys) place.at(key).refuseKey(`unknown key. ${advice(key, issue.message.split(","))}`);
  } else if (issue.code === "invalid_key") place.refuseKey(issue.issues.map(({ message }) => message).join(" "));
  else if (issue.code === "invalid_type" || issue.code === "unrecognized_keys") refuseShape(issue, place);
  else if (issue.code !== "custom" || !issue.params?.silent) place.refuse(issue.message);
}

function advice(key: string, known: string[]): string {
  if (known.includes("resources") && /^(nodes|ranks|cpus|gpus|memory|time|partition|account)$/.test(key)) {
    return `Put ${key} under "resources".`;
  }
  const meant = known.find((each) => synonyms.get(each)?.includes(key));
  return meant ? `Did you mean "${meant}"?` : suggestion(key, known);
}

function wrongShape(issue: Issue, place: Place): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_union")
    return issue.errors.every((branch) => branch.some((each) => wrongShape(each, place)));
  return issue.code === "invalid_type" || (issue.code === "unrecognized_keys" && !isMap(place.value));
}

function expected(issue: Issue): string[] {
  if (issue.code === "invalid_union")
    return issue.errors
      .flat()
      .filter(({ path }) => path.length === 0)
      .flatMap(expected);
  return [issue.code === "invalid_type" ? (shapes[issue.expected] ?? issue.expected) : "a map"];
}

function refuseShape(issue: Issue, place: Place): void {
  const wanted = [...new Set(expected(issue))].filter((shape) => shape !== "null").join(" or ");
  const { value } = place;
  if (value === undefined) place.refuse(`is missing. Give ${wanted}.`);
  else if (value === null) place.refuse(`has no value. Give ${wanted}.`);
  else if (typeof value === "string") place.refuse(`must be ${wanted}, not ${quoted(value)}.`);
  else if (value instanceof Expression) place.refuse(`must be ${wanted}. An expression gives only text.`);
  else place.refuse(`must be ${wanted}, not ${Array.isArray(value) ? "a list" : "a map"}.`);
}
