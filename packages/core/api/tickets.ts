import { z } from "zod";

export const Ticket = z.object({ ticket: z.string() });

/**
 * A route that needs a cluster's answer does not wait for it, and gives a ticket. This asks again until the answer is
 * there, pausing for a quarter of the time spent so far.
 */
export async function redeem<Answer extends object>(
  ask: (ticket?: string) => Promise<{ ticket: string } | Answer>,
): Promise<Answer> {
  const began = Date.now();
  let reply = await ask();
  while ("ticket" in reply) {
    await new Promise((resolve) => setTimeout(resolve, Math.min(2000, 20 + (Date.now() - began) / 4)));
    reply = await ask(reply.ticket);
  }
  return reply;
}
