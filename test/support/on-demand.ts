/** A workflow of these jobs on one provisioned cluster, `c`, of two-CPU nodes. */
export const onDemand = (provision, jobs = { a: { run: "true" } }, cluster = {}) => ({
  clusters: { c: { ...cluster, provision: { instance_type: "c7i.large", ...provision } } },
  jobs,
});
