import { z } from "zod";
import { getCheck } from "#core/api/checks";
import { readFindings, unreachable } from "#schedulers/check/findings";
import { answerOf } from "#services/errands";
import { route } from "../route.ts";

export const handler = route(getCheck, async ({ ticket }, stage) => {
  const answer = await answerOf(stage, ticket, z.object({ scheduler: z.string() }));
  if (!answer) return { ticket };
  const { problem, stdout, notes } = answer;
  return { findings: problem ? [unreachable(problem)] : readFindings(stdout, notes.scheduler) };
});
