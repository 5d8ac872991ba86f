/** Whom jobs run as on an instance. On a local node they run as the stack's owner. */
export const jobUser = "muster";

/** A static worker lasts as long as its cluster, and a dynamic one while there is work. The head has the cluster's name. */
export const workerName = (cluster: string, kind: "st" | "dy", number: number) => `${cluster}-${kind}-${number}`;
