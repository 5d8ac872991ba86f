import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** A server on loopback. `answer` gives `[status, body, headers]`, or nothing to drop the connection. */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const [status, body, headers] = (await answer(request).catch(() => undefined)) ?? [];
    if (status) response.writeHead(status, headers).end(body);
    else request.socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${Object(server.address()).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * A stand-in for CKAN, written from its API documentation: one dataset, `package_show`, `resource_create`, which always
 * appends, and `resource_patch`. The next `loseReplies` uploads are stored, and their connections dropped.
 */
export async function ckanStandIn({ token, dataset, maxBytes }) {
  const refuse = (status, error) => [status, JSON.stringify({ success: false, error })];
  const site = { resources: [] as Record<string, string | number>[], files: new Map(), loseReplies: 0 };

  async function act(action, { upload: file, ...fields }) {
    if (action !== "resource_patch" && (fields.package_id ?? fields.id) !== dataset) {
      return refuse(404, { __type: "Not Found Error", message: "Not found" });
    }
    if (action === "package_show") return { id: dataset, resources: site.resources };
    if (file && file.size > maxBytes) {
      return refuse(409, { __type: "Validation Error", upload: ["File upload too large"] });
    }
    const old = site.resources.find(({ id }) => action === "resource_patch" && id === fields.id);
    const resource = Object.assign(old ?? { id: randomUUID() }, fields);
    if (!old) site.resources.push(resource);
    if (!file) return resource;
    const bytes = Buffer.from(await file.arrayBuffer());
    const path = `/dataset/${dataset}/resource/${resource.id}/download/file`;
    site.files.set(path, bytes);
    Object.assign(resource, { url: server.url + path, url_type: "upload", size: bytes.length });
    return site.loseReplies-- > 0 ? [] : resource;
  }

  const server = await serve(async (request) => {
    const body = await buffer(request);
    if (request.headers.authorization !== token) {
      return refuse(403, { __type: "Authorization Error", message: `Access denied: ${request.headers.authorization}` });
    }
    if (site.files.has(request.url)) return [200, site.files.get(request.url)];
    const type = request.headers["content-type"];
    const content = new Response(body, { headers: { "content-type": type } });
    const fields = type === "application/json" ? await content.json() : Object.fromEntries(await content.formData());
    const result = await act(request.url.replace("/api/action/", ""), fields);
    return Array.isArray(result) ? result : [200, JSON.stringify({ success: true, result })];
  });
  return Object.assign(site, server);
}
