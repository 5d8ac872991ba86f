import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import type { RunView } from "#core/api/views";
import { at } from "#core/plan";
import { needsOf } from "./critical-path.ts";

/** Beyond these a drawing cannot be read, and its layout takes seconds. */
const most = { jobs: 40, links: 120 };
export const mostNeighbours = 5;

export const box = { width: 144, height: 50 };

interface Link {
  from: string;
  to: string;
}

/** Leaves out a need that another need of the same job already waits for. */
function withoutShortcuts(jobs: RunView["jobs"], links: Link[]): Link[] {
  const behind = (name: string) => {
    const found = new Set(at(jobs, name).needs.flatMap((need) => at(jobs, need).needs));
    for (const earlier of found) for (const need of at(jobs, earlier).needs) found.add(need);
    return found;
  };
  return links.filter(({ from, to }) => at(jobs, to).each === from || !behind(to).has(from));
}

/** All of a small run. Of a large one, `focus` with some of its needs and dependants, those in trouble first. */
export function partToDraw(jobs: RunView["jobs"], focus: string): { names: string[]; links: Link[] } {
  const names = Object.keys(jobs);
  const links = names.flatMap((to) => needsOf(at(jobs, to)).map((from) => ({ from, to })));
  const direct = names.length <= most.jobs ? withoutShortcuts(jobs, links) : undefined;
  if (direct && direct.length <= most.links) return { names, links: direct };

  const succeeded = (name: string) => Number(at(jobs, name).state === "succeeded");
  const some = (near: keyof Link, far: keyof Link) =>
    links
      .filter((link) => link[near] === focus)
      .sort((one, other) => succeeded(one[far]) - succeeded(other[far]))
      .slice(0, mostNeighbours);
  const [before, after] = [some("to", "from"), some("from", "to")];
  return {
    names: [...before.map(({ from }) => from), focus, ...after.map(({ to }) => to)],
    links: [...before, ...after],
  };
}

/** Places jobs from left to right. `x` and `y` are a box's top left corner. */
export function layOut({ names, links }: { names: string[]; links: Link[] }) {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", nodesep: 14, edgesep: 10, ranksep: 32, marginx: 4, marginy: 4 });
  for (const name of names) graph.setNode(name, { ...box });
  // Dagre puts the last of equals on top.
  for (const { from, to } of links.toReversed()) graph.setEdge(from, to, {});
  layout(graph);

  const place = (name: string) => {
    const { x = 0, y = 0 } = graph.node(name);
    return { name, x: x - box.width / 2, y: y - box.height / 2 };
  };
  const curve = (from: string, to: string) => {
    const [start, end] = [place(from), place(to)];
    const bends = graph.edge(from, to).points?.slice(1, -1) ?? [];
    // Dagre's points lie by turns in a gap and in a column of boxes. An edge crosses a column level, and curves between.
    const columns = bends.filter((_, index) => index % 2 === 1);
    const stops = [
      ...columns.map(({ x, y }) => ({ x: x - box.width / 2, y })),
      { x: end.x, y: end.y + box.height / 2 },
    ];
    let [x, y] = [start.x + box.width, start.y + box.height / 2];
    let path = `M${x},${y}`;
    for (const stop of stops) {
      const middle = (x + stop.x) / 2;
      path += `H${x}C${middle},${y} ${middle},${stop.y} ${stop.x},${stop.y}`;
      [x, y] = [stop.x + box.width, stop.y];
    }
    return path;
  };
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: names.map(place),
    edges: links.map(({ from, to }) => ({ from, to, path: curve(from, to) })),
  };
}
