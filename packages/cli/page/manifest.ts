import { findFiles } from "../runs/find.ts";

/** As much of a run's manifest as is worth holding in a page. */
export const firstFiles = (id: string) => findFiles(id, { most: 10_000 });
