import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { Lab } from "./lab.ts";

/**
 * A small image made of this machine's bash and cat: as a folder (`sandbox`), and in a registry on loopback (`image`)
 * that asks for `login`. Bind /usr into it to run anything else.
 */
export function startRegistry(login) {
  const lab = new RegistryLab();
  return lab.started(() => lab.start(login));
}

class RegistryLab extends Lab {
  sandbox = this.path("root");
  /** How many times the image's layer has been sent. */
  pulls = 0;
  #server = createServer();

  async start(login) {
    const find =
      'realpath "$(command -v apptainer)" || { echo "The cluster tests need apptainer on the PATH." >&2; exit 1; }';
    // conda-forge's Apptainer keeps mksquashfs beside itself, and looks for it on the PATH.
    const tools = dirname(await this.run("sh", "-c", find));
    // A SIF is unpacked to run, since an ordinary user may have no FUSE.
    this.clientEnv = { APPTAINER_NOHTTPS: "1", APPTAINER_UNSQUASH: "1", PATH: `${process.env.PATH}:${tools}` };
    const files = await this.#build();
    this.#server.on("request", (request, response) => {
      const file = files[request.url.split("/").at(-1)];
      if (request.headers.authorization !== `Basic ${btoa(login)}`) {
        return response.writeHead(401, { "WWW-Authenticate": 'Basic realm="lab"' }).end();
      }
      if (!file) return response.writeHead(request.url === "/v2/" ? 200 : 404).end();
      if (file.mediaType.includes("layer")) this.pulls++;
      const headers = {
        "Content-Type": file.mediaType,
        "Content-Length": file.size,
        "Docker-Content-Digest": file.digest,
      };
      response.writeHead(200, headers).end(file.bytes);
    });
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.image = `docker://127.0.0.1:${this.#server.address().port}/lab/tiny:latest`;
  }

  async stop() {
    this.#server.close().closeAllConnections();
    await super.stop();
  }

  async #build() {
    for (const folder of ["usr/bin", "usr/lib", "usr/lib64", "etc", "tmp", "var/tmp", "proc", "sys", "dev"]) {
      mkdirSync(`${this.sandbox}/${folder}`, { recursive: true });
    }
    for (const link of ["bin", "lib", "lib64"]) await this.run("ln", "-s", `usr/${link}`, `root/${link}`);
    const programs = ["/usr/bin/bash", "/usr/bin/sh", "/usr/bin/cat"];
    const libraries = (await this.run("ldd", ...programs)).match(/\/lib\S+/g).map((path) => `/usr${path}`);
    await this.run("cp", "--parents", "--dereference", ...programs, ...new Set(libraries), "root");
    writeFileSync(`${this.sandbox}/whereabouts`, "inside\n");
    await this.run("tar", "-cf", "layer.tar", "-C", "root", ".");

    const files = {};
    const add = (kind, bytes) => {
      const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
      const descriptor = { mediaType: `application/vnd.oci.image.${kind}`, digest, size: bytes.length };
      files[digest] = { ...descriptor, bytes };
      return descriptor;
    };
    const layer = add("layer.v1.tar", readFileSync(this.path("layer.tar")));
    const platform = { os: "linux", architecture: process.arch === "x64" ? "amd64" : process.arch };
    const settings = { config: { Env: ["NOTE=the image's"] }, rootfs: { type: "layers", diff_ids: [layer.digest] } };
    const config = add("config.v1+json", JSON.stringify({ ...platform, ...settings }));
    const manifest = add("manifest.v1+json", JSON.stringify({ schemaVersion: 2, config, layers: [layer] }));
    return { ...files, latest: files[manifest.digest] };
  }
}
