import type { Area } from "../types.ts";

export const schedules: Area = { functions: {} };
