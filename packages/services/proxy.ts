import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

/** Many login nodes reach the outside only through `https_proxy`, which Node ignores. */
export function proxyFor(url: string) {
  const proxy = url.startsWith("https:") && getProxyForUrl(url);
  return proxy ? new HttpsProxyAgent(proxy) : undefined;
}
