import type { Plan } from "#core/plan";
import { allowedAddress, checkBucket } from "../guard.ts";
import type { Stage } from "../stage.ts";

/** Refuses at the start what the guard would refuse at the end. A place that holds a sweep value is checked only then. */
export async function checkDestinations({ settings }: Stage, { jobs, clusters }: Plan): Promise<void> {
  const targets = jobs.flatMap(({ publish }) =>
    publish.flatMap((entry) => ("ckan" in entry ? [entry.ckan.url, entry.ckan.overflow ?? ""] : [entry.to])),
  );
  const sources = Object.values(clusters).flatMap(({ files }) =>
    files.flatMap((file) => (typeof file !== "string" && file.from.startsWith("s3:") ? file.from : [])),
  );
  const sites = [...targets, ...sources].flatMap((place) => {
    const start = typeof place === "string" ? `${place}/` : String(place[0]);
    return /^(?:s3|https?):\/\/[^/?#]+(?=[/?#])/.exec(start) ?? [];
  });
  for (const site of new Set(sites)) {
    if (site.startsWith("s3:")) checkBucket(settings, site.slice("s3://".length));
    else await allowedAddress(settings.allowed, site);
  }
}
