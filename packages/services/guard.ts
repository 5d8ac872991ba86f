import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";
import { InputError } from "#core/errors";
import type { Settings } from "./stage.ts";

type Allowed = Settings["allowed"];

/** The stack's own bucket holds every run's plan and results, so no workflow may name it. */
export function checkBucket({ allowed, bucket: own }: Pick<Settings, "allowed" | "bucket">, bucket: string): void {
  if (bucket !== own && (allowed.buckets.includes(bucket) || allowed.buckets.includes("*"))) return;
  const others = allowed.buckets.includes("*") ? "any other" : allowed.buckets.join(", ") || "none";
  throw new InputError(`This stack may not use the bucket ${bucket}. Its deployment allows ${others}.`);
}

/** Only public addresses pass unasked. IPv6 forms that wrap an IPv4 address are not public either. */
function isAllowed({ networks }: Allowed, address: string): boolean {
  const parsed = ipaddr.process(address);
  const holds = ([network, bits]: ReturnType<typeof ipaddr.parseCIDR>) =>
    network.kind() === parsed.kind() && parsed.match(network, bits);
  return parsed.range() === "unicast" || networks.map((cidr) => ipaddr.parseCIDR(cidr)).some(holds);
}

/**
 * Refuses a URL whose host is at a loopback, link-local or private address that the deployment does not allow. Gives
 * the address to connect to, since a second look-up might find another; or nothing where every address is allowed.
 */
export async function allowedAddress(allowed: Allowed, url: string): Promise<string | undefined> {
  if (!/^https?:/.test(url) || !URL.canParse(url)) throw new InputError("The address is not an https:// URL.");
  if (allowed.networks.includes("0.0.0.0/0") && allowed.networks.includes("::/0")) return undefined;
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  const found = await lookup(host, { all: true }).catch(({ code }) => {
    throw new (code === "ENOTFOUND" ? InputError : Error)(`Cannot find the host ${host} (${code}).`);
  });
  const barred = found.find(({ address }) => !isAllowed(allowed, address))?.address;
  if (!barred) return (found.find(({ family }) => family === 4) ?? found[0])?.address;
  throw new InputError(
    `${host === barred ? host : `${host}, at ${barred},`} is no public address, and this stack's deployment does not allow it.`,
  );
}
