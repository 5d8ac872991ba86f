import { readFileSync } from "node:fs";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { loadSharedConfigFiles } from "@smithy/core/config";
import { proxyFor } from "#services/proxy";

function variablesIn(file?: string): Record<string, string | undefined> {
  const entries = file ? readFileSync(file, "utf8").split("\0") : [];
  return Object.fromEntries(entries.flatMap((entry) => (/^AWS_\w+=./.test(entry) ? [entry.split(/=(.*)/s, 2)] : [])));
}

/** For clients that reach the user's own buckets, as the `aws` command would in the shell that started the run. */
export async function userConfig(environment?: string): Promise<object> {
  const env = variablesIn(environment);
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_PROFILE: profile } = env;
  const files = { filepath: env.AWS_SHARED_CREDENTIALS_FILE, configFilepath: env.AWS_CONFIG_FILE, ignoreCache: true };
  const own = (await loadSharedConfigFiles(files)).configFile[profile ?? "default"];
  const endpoint = env.AWS_ENDPOINT_URL_S3 ?? env.AWS_ENDPOINT_URL ?? own?.endpoint_url;
  const ca = env.AWS_CA_BUNDLE && readFileSync(env.AWS_CA_BUNDLE);
  return {
    region: env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? own?.region ?? "us-east-1",
    endpoint,
    // Few servers but Amazon's have a host name for each bucket.
    forcePathStyle: endpoint !== undefined,
    credentials:
      accessKeyId && secretAccessKey
        ? { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN }
        : defaultProvider({ ...files, profile }),
    requestHandler: {
      connectionTimeout: 20_000,
      httpsAgent: proxyFor(endpoint ?? "https://s3.amazonaws.com") ?? (ca ? { ca } : {}),
    },
  };
}
