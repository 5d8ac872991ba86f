import { expect, test } from "vitest";
import { scratch } from "#test/support/muster";

const workflow = `
clusters: { c: { provision: { count: 2, min_count: 1, instance_type: c7i.large } } }
jobs:
  first: { run: sleep 4 }
  wide: { needs: [first], sweep: 9, run: sleep 5 }
  pair: { needs: [wide], resources: { nodes: 2 }, run: sleep 6 }
  side: { needs: [wide], run: sleep 3 }
  last: { needs: [pair, side], run: sleep 5 }`;

// A machine that stalls for seconds would spoil one try.
test("the time predicted for a graph of sleeps is within 15% of the run's", { retry: 3 }, async () => {
  const limited = workflow.replace(
    /(?:resources: \{ (nodes: 2) \}, )?run: sleep (\d)/g,
    "resources: { time: $2s, $1 }, run: x",
  );
  const s = scratch({ "real.yaml": workflow, "limited.yaml": limited });
  const { seconds } = await s.json(["plan", "limited.yaml"]);
  const { state, createdAt, endedAt } = await s.json(["run", "real.yaml"]);
  const took = (Date.parse(endedAt) - Date.parse(createdAt)) / 1000;
  console.log(`Predicted ${seconds} s, took ${took} s`);
  expect(state).toBe("succeeded");
  expect(Math.abs(seconds - took) / took).toBeLessThan(0.15);
});
