import prettyBytes from "pretty-bytes";
import type { ManifestEntry } from "#core/api/manifest";
import type { RunView } from "#core/api/views";
import { number } from "#core/counts";
import { Listing } from "../listing.tsx";
import { useLoaded } from "../loaded.ts";
import { link } from "../place.ts";
import type { Source } from "../source.ts";

/** What the run has published or saved. It is read again when a job ends or a cluster closes. */
export function Files({ source, run }: { source: Source; run: RunView }) {
  const ended = Object.values(run.jobs).filter(({ state }) => state === "succeeded" || state === "failed").length;
  const revision = [run.state, ended, ...Object.values(run.clusters).map(({ state }) => state)].join();
  const { value, error } = useLoaded(run.id, () => source.files(run.id), { revision });
  const { files = [], total = 0 } = value ?? {};
  if (total === 0 && !error) return null;
  return (
    <section aria-label="Files">
      <header>
        <h2>Files</h2>
        <span class="quiet">
          {files.length < total && `the first ${number(files.length)} of `}
          {number(total)} published or saved · <code>muster fetch {run.id}</code>
        </span>
      </header>
      {error && <p class="notice failed">{error}</p>}
      <Listing
        noun="files"
        items={files}
        pageSize={6}
        text={({ path, job, to }) => `${path} ${job} ${to ?? ""}`}
        head={
          <>
            <th class="wide">File, and where it went</th>
            <th class="optional">Job</th>
            <th class="optional">SHA-256</th>
            <th class="figure">Size</th>
          </>
        }
        row={(file) => <Row key={`${file.cluster} ${file.path} ${file.to}`} run={run.id} file={file} />}
      />
    </section>
  );
}

function Row({ run, file: { path, to, job, task, sha256, size } }: { run: string; file: ManifestEntry }) {
  return (
    <tr>
      <td class="text">
        <code>{path}</code>
        <div class="quiet">{to ?? "saved by the stack"}</div>
      </td>
      <td class="optional">
        <a class="named" href={link({ run, job, task })}>
          <span>{job}</span>
        </a>
      </td>
      <td class="optional">
        <code class="digest quiet" title={sha256}>
          {sha256}
        </code>
      </td>
      <td class="figure">{prettyBytes(size)}</td>
    </tr>
  );
}
