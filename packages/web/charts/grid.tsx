import { useMemo, useState } from "preact/hooks";
import type { State } from "../states.tsx";
import { type Axes, gridLayout, shortened } from "./grid-layout.ts";
import { useWidth } from "./width.ts";

interface Props {
  name: string;
  /** `weight`, from 0 to 1, is how strongly a success is coloured. */
  cells: { state: State; weight?: number }[];
  hint?: string;
  axes?: Axes;
  selected: number;
  describe(index: number): string;
  onSelect(index: number): void;
}

/** A cell for each task or job. All the cells in a state are one SVG path, so 10,000 of them cost a few elements. */
export function Grid({ name, cells, hint, axes, selected, describe, onSelect }: Props) {
  const [frame, width] = useWidth();
  const [pointed, setPointed] = useState<number>();
  const layout = useMemo(() => gridLayout(cells.length, width, axes), [cells.length, width, axes]);
  const { left, top, columns, cellWidth, cellHeight, columnStep, rowStep } = layout;
  const gap = Math.min(cellWidth, cellHeight) >= 12 ? 2 : Math.min(cellWidth, cellHeight) >= 5 ? 1 : 0;
  const [w, h] = [cellWidth - gap, cellHeight - gap];
  const x = (index: number) => left + (index % columns) * cellWidth;
  const y = (index: number) => top + Math.floor(index / columns) * cellHeight;
  const outline = (index: number) => `M${x(index)},${y(index)}h${w}v${h}h${-w}z`;

  const paths = useMemo(() => {
    const byKind = new Map<string, string>();
    const arm = Math.min(w, h) / 5;
    let crosses = "";
    cells.forEach(({ state, weight }, index) => {
      const kind = weight ? `${state} shade-${Math.ceil(weight * 4)}` : state;
      byKind.set(kind, (byKind.get(kind) ?? "") + outline(index));
      if (state !== "failed" || gap < 2) return;
      crosses += `M${x(index) + w / 2 - arm},${y(index) + h / 2 - arm}l${2 * arm},${2 * arm}m0,${-2 * arm}l${-2 * arm},${2 * arm}`;
    });
    return [...byKind, ["crosses", crosses]].map(([kind, path]) => <path key={kind} class={kind} d={path} />);
  }, [cells, layout]);

  const under = ({ clientX, clientY }: MouseEvent) => {
    const bounds = frame.current?.getBoundingClientRect() ?? new DOMRect();
    const column = Math.floor((clientX - bounds.x - left) / cellWidth);
    const index = Math.floor((clientY - bounds.y - top) / cellHeight) * columns + column;
    return column >= 0 && column < columns && index in cells ? index : undefined;
  };
  const select = (index?: number) => index !== undefined && index in cells && onSelect(index);
  const targets: Record<string, number> = {
    ArrowLeft: selected - 1,
    ArrowRight: selected + 1,
    ArrowUp: selected - columns,
    ArrowDown: selected + columns,
    Home: 0,
    End: cells.length - 1,
  };

  return (
    <figure class="grid">
      {(axes || hint) && (
        <header class="quiet">
          {axes && (
            <span>
              {axes.down.name} ↓ &emsp; {axes.across.name} →
            </span>
          )}
          <span>{hint}</span>
        </header>
      )}
      <div
        ref={frame}
        role="slider"
        tabIndex={0}
        aria-label={name}
        aria-valuemin={0}
        aria-valuemax={cells.length - 1}
        aria-valuenow={selected}
        aria-valuetext={describe(selected)}
        onMouseMove={(event) => setPointed(under(event))}
        onMouseLeave={() => setPointed(undefined)}
        onClick={(event) => select(under(event))}
        onKeyDown={(event) => {
          if (!(event.key in targets) || event.altKey || event.metaKey) return;
          event.preventDefault();
          setPointed(undefined);
          select(targets[event.key]);
        }}
      >
        <svg width="100%" height={y(cells.length - 1) + cellHeight} aria-hidden="true">
          {axes?.across.labels.map(
            (label, column) =>
              column % columnStep === 0 &&
              column + columnStep / 2 <= columns && (
                <text key={column} x={x(column) + w / 2} y={top - 6} text-anchor="middle">
                  {shortened(label)}
                </text>
              ),
          )}
          {axes?.down.labels.map(
            (label, row) =>
              row % rowStep === 0 && (
                <text key={row} x={left - 8} y={y(row * columns) + h / 2 + 4} text-anchor="end">
                  {shortened(label)}
                </text>
              ),
          )}
          {paths}
          <rect class="cursor" x={x(selected) - 1.5} y={y(selected) - 1.5} width={w + 3} height={h + 3} rx="1" />
        </svg>
      </div>
      <figcaption class="quiet">{describe(pointed ?? selected)}</figcaption>
    </figure>
  );
}
