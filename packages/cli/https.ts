import { type RequestOptions, request } from "node:https";
import { proxyFor } from "#services/proxy";

/** Apart from its caller, so that only a client of a deployed stack loads it. */
export function secureRequest(url: URL, options: RequestOptions) {
  return request(url, { ...options, agent: proxyFor(url.href) });
}
