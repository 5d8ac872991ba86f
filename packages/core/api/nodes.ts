import { z } from "zod";
import type { Route } from "./route.ts";

export const NodeView = z.object({
  name: z.string(),
  runId: z.string(),
  cluster: z.string(),
  state: z.enum(["starting", "ready", "terminating", "terminated"]),
  instanceId: z.string(),
  type: z.string(),
  spot: z.boolean(),
  zone: z.string(),
  subnet: z.string(),
  address: z.string(),
  hostname: z.string(),
  launchedAt: z.iso.datetime(),
  deadline: z.iso.datetime().describe("When it powers off, whatever else happens"),
});

export type NodeView = z.infer<typeof NodeView>;

export const getNodes = {
  method: "GET",
  path: "/nodes",
  summary: "List the provisioned nodes that are not known to be terminated",
  request: z.strictObject({ node: z.string().optional().describe("Only the nodes with this name or instance id") }),
  response: z.object({ nodes: z.array(NodeView) }),
} satisfies Route;
