import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";
import { InputError } from "#core/errors";
import type { Message } from "./connection.ts";
import { messageOf, UnreachableError } from "./failure.ts";

const findCredentials = defaultProvider();

async function credentials() {
  try {
    return await findCredentials();
  } catch (error) {
    throw new UnreachableError(`A deployed stack needs AWS credentials, such as AWS_PROFILE's: ${messageOf(error)}`);
  }
}

function regionOf({ hostname }: URL): string {
  const region =
    /\.execute-api\.([^.]+)\./.exec(hostname)?.[1] ?? process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION;
  if (!region) throw new InputError(`Set AWS_REGION to the region of ${hostname}.`);
  return region;
}

/** Adds the Signature Version 4 headers that API Gateway's IAM authorizer checks. */
export async function sign(url: URL, message: Message): Promise<Message> {
  const sha256 = Hash.bind(null, "sha256");
  const signer = new SignatureV4({ service: "execute-api", region: regionOf(url), credentials, sha256 });
  const { headers } = await signer.sign({
    ...message,
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    headers: { ...message.headers, host: url.host },
  });
  return { ...message, headers };
}
