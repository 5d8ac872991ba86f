import type { Area } from "../types.ts";

export const fleet: Area = { functions: {} };
