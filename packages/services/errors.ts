/** For `.catch`: errors with these names give `undefined`, and others pass on. */
export function unless(...names: string[]) {
  return (error: unknown): undefined => {
    if (error instanceof Error && names.includes(error.name)) return undefined;
    throw error;
  };
}
