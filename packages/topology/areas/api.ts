import type { Area } from "../types.ts";

export const api: Area = { functions: {} };
