import { getNodes } from "#core/api/nodes";
import { registeredNodes } from "#services/fleet/registry";
import { route } from "../route.ts";

const byName = new Intl.Collator("en", { numeric: true }).compare;

export const handler = route(getNodes, async ({ node }, stage) => {
  const nodes = (await registeredNodes(stage)).filter(
    ({ name, instanceId }) => !node || [name, instanceId].includes(node),
  );
  return { nodes: nodes.sort((a, b) => byName(`${a.runId} ${a.name}`, `${b.runId} ${b.name}`)) };
});
