import type { Area } from "../types.ts";

export const results: Area = { functions: {} };
