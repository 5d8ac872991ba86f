import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MemoryLevel } from "memory-level";
import { onTestFinished } from "vitest";
import { type Application, createStack, type StackOptions } from "#local/stack";

/** A stack in this process, with its table in memory, that goes when the test ends. */
export function testStack(application: Application, options: Partial<StackOptions> = {}) {
  const home = options.home ?? mkdtempSync(join(tmpdir(), "muster-stack-"));
  const level = options.level ?? new MemoryLevel({ valueEncoding: "json" });
  const stack = createStack(application, { ...options, home, level });
  onTestFinished(() => {
    stack.kill();
    if (!options.home) rmSync(home, { recursive: true, force: true });
  });
  return { ...stack, home, level };
}

/** An application of plain functions, for testing the stack itself. Its document runs `parts` as bash. */
export function applicationOf({ handlers = {}, definitions = {}, ...topology } = {}): Application {
  const functions = Object.fromEntries(Object.keys(handlers).map((name) => [name, {}]));
  return {
    topology: { functions, routes: [], rules: [], everyMinute: [], ...topology },
    definitions,
    document: "{{ parts }}",
    load: async (name) => handlers[name],
  };
}
