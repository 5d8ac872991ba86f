import { z } from "zod";

const list = (item: z.ZodType<string, string>) =>
  z
    .string()
    .default("")
    .transform((text) => text.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(item));

/** A deployment's choices, from the environment. SST loads `.env` and `.env.<stage>` into it. */
const Options = z.object({
  stage: z.string().regex(/^[A-Za-z0-9-]{1,24}$/, "Use up to 24 letters, digits and hyphens"),
  MUSTER_SUBNETS: list(z.string().regex(/^subnet-[0-9a-f]+$/, "Expected a subnet's id")),
  MUSTER_INSTANCE_PROFILES: list(z.string().regex(/^[\w+=.@-]+$/, "Expected an instance profile's name")),
  MUSTER_BUCKETS: list(z.string().regex(/^[a-z0-9][a-z0-9.-]{2,62}$/, "Expected a bucket's name, without s3://")),
  MUSTER_NETWORKS: list(z.union([z.cidrv4(), z.cidrv6()], "Expected a range such as 10.0.0.0/8")),
  MUSTER_ALARM_EMAILS: list(z.email()),
});

const { data, error } = Options.safeParse({ ...process.env, stage: $app.stage });
if (!data) throw new Error(z.prettifyError(error));

export const options = data;
