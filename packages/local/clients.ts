import { Readable } from "node:stream";
import { endpoint, region } from "./settings.ts";
import { trace } from "./trace.ts";
import { ServiceError, type StandIn, type WireReply, type WireRequest } from "./wire.ts";

export interface SdkCall {
  /** The function that made it. */
  caller: string;
  /** As in IAM actions: `dynamodb`, `states`, `ssm`, `s3`, `events`, `ec2`, `scheduler`. */
  service: string;
  operation: string;
  /** In wire form. */
  input: unknown;
}

/**
 * Stands around every SDK call. To fail one, throw before or after `perform`: a `ServiceError` reaches the client as
 * AWS's reply, and any other error as the network's.
 */
export type Interceptor = (call: SdkCall, perform: () => Promise<WireReply>) => Promise<WireReply>;

export interface Network {
  standIns: Record<string, StandIn>;
  intercept: Interceptor;
  /** The latest error given to `onFailure`. */
  lastFailure?: unknown;
  /** Told of a stand-in's own failure, which the caller sees only as a 500. */
  onFailure(error: unknown): void;
}

/** Nothing would check a signature, so in place of signing a request is marked with the service that it is for. */
class ServiceNoter {
  readonly sign: (request: object) => Promise<object>;

  constructor({ service }: { service: string }) {
    this.sign = async (request) => ({ ...request, service });
  }
}

/** Stated in full, so that nothing is looked up in the user's AWS files or environment. */
const fixed = {
  region,
  endpoint,
  signerConstructor: ServiceNoter,
  forcePathStyle: true,
  defaultsMode: "legacy",
  retryMode: "standard",
  maxAttempts: 3,
  useFipsEndpoint: false,
  useDualstackEndpoint: false,
  useArnRegion: false,
  disableS3ExpressSessionAuth: true,
  accountIdEndpointMode: "disabled",
  authSchemePreference: [],
  sigv4aSigningRegionSet: [region],
  userAgentAppId: "muster",
  defaultUserAgentProvider: async () => [],
  disableClockSkewCorrection: true,
  ignoreConfiguredEndpointUrls: true,
  requestChecksumCalculation: "WHEN_REQUIRED",
  responseChecksumValidation: "WHEN_REQUIRED",
};

/** For SDK clients that reach the stand-ins. Once `signal` aborts, their calls have no effect and never return. */
export function clientConfig(network: Network, caller: string, signal: AbortSignal): object {
  const never = () => new Promise<never>(() => {});
  const handle = async ({ service, ...request }: WireRequest & { service: string }) => {
    if (signal.aborted) return never();
    const { status, headers = {}, body = "" } = await answer(network, caller, service, request);
    if (signal.aborted) return never();
    const bytes = typeof body === "string" ? Buffer.from(request.method === "HEAD" ? "" : body) : body;
    // S3's client wants a stream; the others are quicker without.
    return { response: { statusCode: status, headers, body: service === "s3" ? asStream(bytes) : bytes } };
  };
  // A signed URL carries its key's id, and so tells whose rights it borrows.
  const credentials = { accessKeyId: caller, secretAccessKey: "local" };
  return { ...fixed, credentials, requestHandler: { handle } };
}

const asStream = (body: Buffer | Readable) => (body instanceof Readable ? body : Readable.from([body]));

export async function answer(network: Network, caller: string, service: string, request: WireRequest) {
  const standIn = network.standIns[service];
  if (!standIn) throw new Error(`The local stack has no ${service} service.`);
  const { operation, input, perform } = standIn.read(request);
  const signer = request.query["X-Amz-Credential"]?.split("/").slice(0, -4).join("/");
  trace({ caller: signer ?? caller, service, operation, input });
  const refuse = (error: unknown) => {
    if (error instanceof ServiceError) return standIn.refuse(error);
    throw error;
  };
  const fail = (error: unknown) => {
    network.onFailure(error);
    return standIn.refuse(new ServiceError("InternalFailure", String(error), 500));
  };
  return network
    .intercept({ caller, service, operation, input }, () => perform().catch(refuse).catch(fail))
    .catch(refuse);
}
