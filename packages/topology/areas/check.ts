import type { Area } from "../types.ts";

export const check: Area = { functions: {} };
