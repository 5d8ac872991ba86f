/** Such as 12,000 or 3.05. */
export const number = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 2 });

export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export type Counts = Partial<Record<string, number>>;

export const total = (counts: Counts) => Object.values(counts).reduce<number>((sum, count = 0) => sum + count, 0);
