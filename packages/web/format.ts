import prettyMilliseconds from "pretty-ms";

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const moment = (time: string | number) => dateAndTime.format(new Date(time));

export function duration(millis: number): string {
  // The times of one job come from two clocks, the stack's and the node's, and can be out of order.
  const elapsed = Math.max(0, Math.round(millis));
  return elapsed === 0
    ? "0s"
    : prettyMilliseconds(elapsed, { unitCount: 2, secondsDecimalDigits: elapsed < 1e4 ? 1 : 0 });
}

export const assignments = (values: Record<string, string>) =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${value}`)
    .join("  ");
