import { type RequestOptions, request } from "node:https";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

/** Many login nodes reach the outside only through `https_proxy`, which Node ignores. */
export function secureRequest(url: URL, options: RequestOptions) {
  const proxy = getProxyForUrl(url.href);
  return request(url, { ...options, agent: proxy ? new HttpsProxyAgent(proxy) : undefined });
}
