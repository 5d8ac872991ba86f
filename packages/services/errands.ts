import { z } from "zod";
import { ConflictError, InputError } from "#core/errors";
import type { Run, Site } from "#core/run/state";
import { CommandRef, findCommand, readCommand, sendCommand } from "./commands.ts";
import { unless } from "./errors.ts";
import type { Stage } from "./stage.ts";

/** An errand is a command that a client waits for. Its ticket says all that is needed, so it has no row. */
interface Errand {
  site: Site;
  script: string;
  /** The caller's own saved environment, which may hold the way to an SSH agent. A run's goes when it ends. */
  environment?: string;
  timeoutSeconds: number;
}

/** A command that SSM does not know after this long was forgotten by a local stack that was killed. */
const unknownMs = 30_000;

/** `notes` come back when the ticket is redeemed. */
export async function sendErrand(stage: Stage, run: Run, errand: Errand, notes: object): Promise<{ ticket: string }> {
  const { site, script, environment, timeoutSeconds } = errand;
  if (environment && !stage.settings.defaultInstance) throw new InputError("A deployed stack takes no environment.");
  const environments = run.environment && site.ssh ? [run.environment, environment, "/dev/null"] : [];
  const parts = [{ site, script, environments }];
  const command = await sendCommand(stage, { parts, comment: `errand ${run.id}`, timeoutSeconds }).catch(
    unless("InvalidInstanceId"),
  );
  if (!command) throw new ConflictError(`The instance ${site.instance} is not online.`);
  return { ticket: Buffer.from(JSON.stringify({ command, sentAt: Date.now(), notes })).toString("base64url") };
}

function openTicket<Notes>(ticket: string, notes: z.ZodType<Notes>) {
  try {
    const content = JSON.parse(Buffer.from(ticket, "base64url").toString());
    return z.object({ command: CommandRef, sentAt: z.number(), notes }).parse(content);
  } catch {
    throw new InputError("This is no ticket of this route.");
  }
}

/** What an errand printed, or nothing until it has ended. `what` begins the sentence that says why it failed. */
export async function readErrand<Notes>(stage: Stage, ticket: string, schema: z.ZodType<Notes>, what: string) {
  const { command, sentAt, notes } = openTicket(ticket, schema);
  const outcome = await readCommand(stage, command);
  if (!outcome) {
    if (Date.now() < sentAt + unknownMs || (await findCommand(stage, command)) !== "unknown") return undefined;
    throw new ConflictError(`${what}: the stack has lost the command. Try again.`);
  }
  if (!outcome.comment.startsWith("errand ")) throw new InputError("This is no ticket of this route.");
  const [reply] = outcome.replies;
  if (reply?.exitCode === 0) return { stdout: reply.stdout, notes };
  throw new ConflictError(`${what}: ${reply?.stderr.trim() || outcome.failure || "the connection was lost."}`);
}
