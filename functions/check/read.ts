import { getCheck } from "#core/api/checks";
import { NotFoundError } from "#core/errors";
import { readFindings } from "#schedulers/check/findings";
import { readCommand } from "#services/commands";
import { route } from "../route.ts";

export const handler = route(getCheck, async (command, stage) => {
  const outcome = await readCommand(stage, command);
  if (!outcome) return {};
  const [, scheduler] = /^ask check (\w+)$/.exec(outcome.comment) ?? [];
  if (!scheduler) throw new NotFoundError(`There is no check ${command.commandId}.`);
  const { stdout = "", stderr = outcome.failure ?? "" } = outcome.replies[0] ?? {};
  return { findings: readFindings(stdout, stderr, scheduler) };
});
