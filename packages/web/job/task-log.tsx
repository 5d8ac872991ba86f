import { useRef, useState } from "preact/hooks";
import prettyBytes from "pretty-bytes";
import type { TaskView } from "#core/api/views";
import { useLoaded } from "../loaded.ts";
import { type Source, type Stream, streams } from "../source.ts";
import { LogText } from "./log.tsx";

/** Each look is a command on the cluster: none for a task that the arrow keys only pass, and few for a quiet log. */
const pace = { delayMillis: 250, leastMillis: 3000, mostMillis: 60_000 };

export function TaskLog({ source, run, task }: { source: Source; run: string; task: TaskView }) {
  const [chosen, choose] = useState<Stream>();
  const { job, index, state, attempts } = task;
  const grew = useRef({ size: 0, at: Date.now() });

  const read = async (stream: Stream) => ({ stream, tail: await source.log({ id: run, job, task: index, stream }) });
  const load = async () => {
    const [first, second] = state === "failed" ? (["stderr", "stdout"] as const) : streams;
    const preferred = await read(chosen ?? first);
    if (chosen || preferred.tail?.size !== 0) return preferred;
    const other = await read(second);
    return other.tail?.size ? other : preferred;
  };
  const pause = Math.min(pace.mostMillis, pace.leastMillis + (Date.now() - grew.current.at) / 5);
  const { value, error } = useLoaded(`${job} ${index}`, load, {
    revision: `${state} ${attempts} ${chosen}`,
    delayMillis: source.live ? pace.delayMillis : 0,
    pollMillis: source.live && state === "running" ? pause : undefined,
  });
  const { stream, tail } = value ?? {};
  if (tail && tail.size !== grew.current.size) grew.current = { size: tail.size, at: Date.now() };
  if (!source.live && !tail) return null;

  return (
    <>
      <div class="toolbar">
        {streams.map((name) => (
          <button key={name} type="button" aria-pressed={name === (chosen ?? stream)} onClick={() => choose(name)}>
            {name}
          </button>
        ))}
        <span class="quiet">{tail ? (tail.size === 0 ? "empty" : prettyBytes(tail.size)) : !error && "reading…"}</span>
      </div>
      {error && <p class="notice failed">{error}</p>}
      {tail?.text && <LogText key={`${index} ${stream}`} text={tail.text} />}
      {tail?.whole === false && (
        <p class="quiet">
          This is its end. For all of it:{" "}
          <code>
            muster logs {run} {job} --task {index}
            {stream === "stderr" && " --stderr"}
          </code>
        </p>
      )}
    </>
  );
}
