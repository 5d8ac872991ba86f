import { z } from "zod";
import { ClusterError, InputError } from "#core/errors";
import type { Run, Site } from "#core/run/state";
import { CommandRef, findCommand, readCommand, sendCommand } from "./commands.ts";
import { unless } from "./errors.ts";
import { checkEnvironment } from "./sites.ts";
import type { Stage } from "./stage.ts";

/** An errand is a command that a client waits for. Its ticket says all that is needed, so it has no row. */
interface Errand {
  site: Site;
  script: string;
  /** The caller's own saved environment, which may hold the way to an SSH agent. A run's goes when it ends. */
  environment?: string;
  timeoutSeconds: number;
}

/** What an errand printed, or why it failed. */
type Answer<Notes> = { notes: Notes; stdout: string; problem?: string };

/** A command that SSM does not know after this long was forgotten by a local stack that was killed. */
const unknownMillis = 30_000;

/** `notes` come back when the ticket is redeemed. */
export async function sendErrand(
  stage: Stage,
  run: Pick<Run, "id" | "environment">,
  errand: Errand,
  notes: object,
): Promise<{ ticket: string }> {
  const { site, script, environment, timeoutSeconds } = errand;
  checkEnvironment(stage, environment);
  const environments = run.environment ? [run.environment, environment, "/dev/null"] : [];
  const parts = [{ site, script, environments }];
  const send = sendCommand(stage, { parts, comment: `errand ${run.id}`, timeoutSeconds });
  const command = await send.catch(unless("InvalidInstanceId"));
  return { ticket: Buffer.from(JSON.stringify({ command, sentAt: Date.now(), notes })).toString("base64url") };
}

function openTicket<Notes>(ticket: string, notes: z.ZodType<Notes>) {
  try {
    const content = JSON.parse(Buffer.from(ticket, "base64url").toString());
    return z.object({ command: CommandRef.optional(), sentAt: z.number(), notes }).parse(content);
  } catch {
    throw new InputError("This is no ticket of this route.");
  }
}

/** Gives nothing until the errand has ended. */
export async function answerOf<Notes>(
  stage: Stage,
  ticket: string,
  schema: z.ZodType<Notes>,
): Promise<Answer<Notes> | undefined> {
  const { command, sentAt, notes } = openTicket(ticket, schema);
  const failed = (problem: string) => ({ notes, stdout: "", problem });
  if (!command) return failed("Its instance is not online.");
  const outcome = await readCommand(stage, command);
  if (!outcome) {
    const isLost = Date.now() > sentAt + unknownMillis && (await findCommand(stage, command)) === "unknown";
    return isLost ? failed("The stack has lost the command. Try again.") : undefined;
  }
  if (!outcome.comment.startsWith("errand ")) throw new InputError("This is no ticket of this route.");
  const [reply] = outcome.replies;
  if (reply?.exitCode === 0) return { notes, stdout: reply.stdout };
  return failed(reply?.stderr.trim() || outcome.failure || "The connection was lost.");
}

/** What an errand printed, or nothing until it has ended. `what` begins the sentence that says why it failed. */
export async function readErrand<Notes>(stage: Stage, ticket: string, schema: z.ZodType<Notes>, what: string) {
  const answer = await answerOf(stage, ticket, schema);
  if (answer?.problem) throw new ClusterError(`${what}: ${answer.problem}`);
  return answer;
}

const ClusterNotes = z.object({ cluster: z.string(), generation: z.int() });

/** One errand for each of some clusters, under one ticket. Without a ticket it sends them. */
export async function onClusters(
  stage: Stage,
  run: Run,
  ticket: string | undefined,
  errands: () => Promise<[cluster: string, Errand][]>,
): Promise<{ ticket: string } | Answer<z.infer<typeof ClusterNotes>>[]> {
  if (ticket) {
    const answers = await Promise.all(ticket.split(".").map((one) => answerOf(stage, one, ClusterNotes)));
    return answers.every((answer) => answer !== undefined) ? answers : { ticket };
  }
  const { generation } = run;
  const sent = await Promise.all(
    (await errands()).map(([cluster, errand]) => sendErrand(stage, run, errand, { cluster, generation })),
  );
  return sent.length > 0 ? { ticket: sent.map(({ ticket }) => ticket).join(".") } : [];
}
