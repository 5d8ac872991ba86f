import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Emit } from "../bus.ts";
import type { Counters } from "../control.ts";
import type { Runner } from "../runner.ts";
import { settings, user } from "../settings.ts";
import { type Operation, operation, ServiceError } from "../wire.ts";
import { createAgents, type Instances, type Result, withoutOutput } from "./agent.ts";

interface Host {
  /** The document's script. */
  document: string;
  instances: Instances;
  runner: Runner;
  socketPath: string;
  emit: Emit;
  counters: Counters;
  signal: AbortSignal;
}

type Invocation = Result & { CommandId: string; InstanceId: string; Comment: string; DocumentName: string };

const maxRequestBytes = 64 * 1024;

const SendCommand = z.object({
  DocumentName: z.string(),
  InstanceIds: z.tuple([z.string()]),
  Comment: z.string().max(100).default(""),
  TimeoutSeconds: z.int().min(30).max(2_592_000).default(3600),
  Parameters: z.strictObject({ parts: z.tuple([z.string()]), executionTimeout: z.tuple([z.string()]).optional() }),
});

const Filter = z.object({ Key: z.literal("InstanceIds"), Values: z.array(z.string()).min(1).max(100) });

/** SSM's Run Command, for one instance a call and through Muster's document alone. */
export function runCommandOperations(host: Host): Record<string, Operation> {
  const { document, instances, emit, counters } = host;
  const agents = createAgents(host.runner, host.socketPath, host.signal);
  instances.onOffline = agents.takeOffline;
  const open = new Map<string, Invocation>();
  const closed = new LRUCache<string, Invocation>({
    maxSize: 16 * 1024 * 1024,
    sizeCalculation: (it) => 1000 + it.StandardOutputContent.length + it.StandardErrorContent.length,
  });

  function instanceOf(id: string, errorName: string) {
    const instance = instances.get(id);
    if (!instance) throw new ServiceError(errorName, `The local stack has no instance ${id}.`);
    return instance;
  }

  function send(input: z.output<typeof SendCommand>) {
    const { DocumentName, Comment, Parameters } = input;
    const [[InstanceId], [parts]] = [input.InstanceIds, Parameters.parts];
    if (DocumentName !== settings.document) throw new ServiceError("InvalidDocument", `No document ${DocumentName}.`);
    const instance = instanceOf(InstanceId, "InvalidInstanceId");
    const script = document.replaceAll("{{ parts }}", () => parts);
    if (Buffer.byteLength(script) > maxRequestBytes)
      throw new ServiceError("MaxDocumentSizeExceeded", "At most 64 KB.");
    if (parts.includes("{{")) throw new ServiceError("InvalidParameters", "SSM would resolve {{ }} in a parameter.");

    const CommandId = randomUUID();
    const identity = { CommandId, InstanceId, Comment, DocumentName };
    const detail = { "command-id": CommandId, "document-name": DocumentName, "instance-id": InstanceId };
    const requested = new Date().toISOString();
    const onChange = (result: Result) => {
      open.delete(CommandId);
      (result.Status === "InProgress" ? open : closed).set(CommandId, { ...identity, ...result });
      emit({
        source: "aws.ssm",
        "detail-type": "EC2 Command Invocation Status-change Notification",
        detail: { ...detail, "requested-date-time": requested, status: result.Status },
      });
    };
    // The real agent, too, swaps a limit out of range for an hour without a word.
    const asked = Number(Parameters.executionTimeout?.[0]);
    const executionSeconds = asked >= 5 && asked <= 172_800 ? asked : 3600;
    open.set(CommandId, { ...identity, ...withoutOutput("Pending") });
    counters.commands++;
    agents.accept({
      instance,
      commandId: CommandId,
      script,
      deliverySeconds: input.TimeoutSeconds,
      executionSeconds,
      onChange,
    });
    return { Command: { CommandId, DocumentName, Comment, InstanceIds: [InstanceId], Status: "Pending" } };
  }

  return {
    SendCommand: operation(SendCommand, send),
    GetCommandInvocation: operation(z.object({ CommandId: z.string().length(36), InstanceId: z.string() }), (asked) => {
      const invocation = open.get(asked.CommandId) ?? closed.get(asked.CommandId);
      if (invocation?.InstanceId === asked.InstanceId) return invocation;
      throw new ServiceError("InvocationDoesNotExist", `No command ${asked.CommandId} on ${asked.InstanceId}.`);
    }),
    CancelCommand: operation(z.object({ CommandId: z.string().length(36) }), ({ CommandId }) => {
      if (!open.has(CommandId) && !closed.has(CommandId)) throw new ServiceError("InvalidCommandId", CommandId);
      agents.cancel(CommandId);
      return {};
    }),
    DescribeInstanceInformation: operation(
      z.object({
        Filters: z.tuple([Filter]),
        MaxResults: z.int().min(5).max(50).default(10),
        NextToken: z.string().optional(),
      }),
      ({ Filters: [{ Values }], MaxResults, NextToken = "0" }) => {
        const online = Values.filter((id) => instances.has(id));
        const end = Number(NextToken) + MaxResults;
        return {
          InstanceInformationList: online
            .slice(Number(NextToken), end)
            .map((InstanceId) => ({ InstanceId, PingStatus: "Online" })),
          NextToken: end < online.length ? String(end) : undefined,
        };
      },
    ),
    ListTagsForResource: operation(z.object({ ResourceId: z.string() }), ({ ResourceId }) => {
      const tags = {
        "muster:stage": settings.stage,
        "muster:users": user,
        ...instanceOf(ResourceId, "InvalidResourceId").tags,
      };
      return { TagList: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) };
    }),
  };
}
