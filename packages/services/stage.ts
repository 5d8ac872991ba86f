import { z } from "zod";

/** What a deployment tells its functions. On AWS it is the JSON in `MUSTER_SETTINGS`. */
export const Settings = z.object({
  /** The stage's name, as on its instances' tags. */
  stage: z.string(),
  table: z.string(),
  bucket: z.string(),
  bus: z.string(),
  /** The SSM document that every command goes through. */
  document: z.string(),
  /** A state machine's ARN is this and its name. */
  machinePrefix: z.string(),
  /** A secret's parameter is this and its name. */
  secretPrefix: z.string(),
  /** The instance of a cluster that names none. Only the local stack has one: its own machine. */
  defaultInstance: z.string().optional(),
  /** For EventBridge Scheduler: its group, and the ARNs of its role, its function and its queue. */
  schedules: z.object({ group: z.string(), role: z.string(), target: z.string(), deadLetters: z.string() }),
  fleet: z.object({
    launchTemplate: z.string(),
    securityGroup: z.string(),
    subnets: z.array(z.string()),
    instanceProfiles: z.array(z.string()),
  }),
  /** What workflows may name. `*` allows every bucket; `networks` are private ranges, as CIDR. */
  allowed: z.object({ buckets: z.array(z.string()), networks: z.array(z.string()) }),
});

export type Settings = z.infer<typeof Settings>;

/** Otherwise the SDK signs the checksum of an empty body into an upload URL, and S3 refuses the real one. */
const defaults = { requestChecksumCalculation: "WHEN_REQUIRED" };

type OwnerConfig = (environment?: string) => Promise<object>;

/** A handler's way to the outside: the settings, and SDK clients that lead to AWS or to the local stack. */
export class Stage {
  readonly settings: Settings;
  readonly #clientConfig: object;
  readonly #ownerConfig?: OwnerConfig;
  readonly #clients = new Map<unknown, unknown>();

  constructor(settings: Settings, clientConfig: object = {}, ownerConfig?: OwnerConfig) {
    this.settings = settings;
    this.#clientConfig = clientConfig;
    this.#ownerConfig = ownerConfig;
  }

  /** For clients of the buckets that a workflow names. On one machine they are its user's, and not the stack's. */
  async workflowConfig(environment?: string): Promise<object> {
    return { ...defaults, ...((await this.#ownerConfig?.(environment)) ?? this.#clientConfig) };
  }

  client<Client>(Constructor: new (config: object) => Client): Client {
    if (!this.#clients.has(Constructor))
      this.#clients.set(Constructor, new Constructor({ ...defaults, ...this.#clientConfig }));
    return this.#clients.get(Constructor) as Client;
  }
}
