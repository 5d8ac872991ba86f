import type { Area } from "../types.ts";

export const page: Area = { functions: {} };
