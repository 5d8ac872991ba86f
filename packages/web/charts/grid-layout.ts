import { at } from "#core/plan";

export interface Axes {
  across: { name: string; labels: string[] };
  down: { name: string; labels: string[] };
}

/** If a sweep is a product, its last variables run across and the others down, split so that it is nearest to square. */
export function axesOf(rows: Record<string, string>[]): Axes | undefined {
  const names = Object.keys(rows[0] ?? {});
  const splits = names.slice(1).flatMap((_, index) => {
    const [down, across] = [names.slice(0, index + 1), names.slice(index + 1)];
    const [downs, acrosses] = [labelsOf(rows, down), labelsOf(rows, across)];
    const columns = new Set(acrosses).size;
    const isProduct =
      rows.length % columns === 0 &&
      rows.every(
        (_, task) => acrosses[task] === acrosses[task % columns] && downs[task] === downs[task - (task % columns)],
      );
    if (!isProduct || columns === 1 || columns === rows.length) return [];
    return {
      across: { name: across.join(", "), labels: acrosses.slice(0, columns) },
      down: { name: down.join(", "), labels: downs.filter((_, task) => task % columns === 0) },
    };
  });
  const longerSide = ({ across, down }: Axes) => Math.max(across.labels.length, down.labels.length);
  return splits.sort((one, other) => longerSide(one) - longerSide(other)).find((axes) => longerSide(axes) <= 120);
}

const labelsOf = (rows: Record<string, string>[], names: string[]) =>
  rows.map((row) => names.map((name) => at(row, name)).join(", "));

const [characterWidth, lineHeight, longestLabel] = [6.7, 16, 14];

export const shortened = (label: string) =>
  label.length > longestLabel ? `${label.slice(0, longestLabel - 1)}…` : label;

const widthOf = (labels: string[]) => Math.max(...labels.map((label) => shortened(label).length)) * characterWidth + 8;

/** Sizes in pixels for `count` cells. Where labels would collide, only every so many is shown. */
export function gridLayout(count: number, width: number, axes?: Axes) {
  if (!axes) {
    const side = Math.max(4, Math.min(24, Math.floor(Math.sqrt((width * 220) / count))));
    const columns = Math.max(1, Math.floor(width / side));
    return { left: 0, top: 0, columns, cellWidth: side, cellHeight: side, columnStep: 1, rowStep: 1 };
  }
  const [left, columns] = [widthOf(axes.down.labels), axes.across.labels.length];
  const labelWidth = widthOf(axes.across.labels);
  const cellWidth = Math.min(Math.max(72, labelWidth), (width - left) / columns);
  const cellHeight = Math.max(3, Math.min(24, Math.floor(400 / axes.down.labels.length)));
  const [columnStep, rowStep] = [Math.ceil(labelWidth / cellWidth), Math.ceil(lineHeight / cellHeight)];
  return { left, top: lineHeight + 2, columns, cellWidth, cellHeight, columnStep, rowStep };
}
