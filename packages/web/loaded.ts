import { useEffect, useRef, useState } from "preact/hooks";

export const runPollMillis = 2000;
const [checkMillis, retryMillis] = [100, 15_000];

const sleep = (millis = 0) => new Promise((wake) => setTimeout(wake, millis));

interface Loaded<Value> {
  value?: Value;
  error?: string;
}

interface Refresh {
  /** Load again whenever this changes. */
  revision?: unknown;
  /** Load again, this long after each load. */
  pollMillis?: number;
  /** The least time between two loads. */
  restMillis?: number;
  /** Before the first load, which does not happen if the subject changes meanwhile. */
  delayMillis?: number;
}

/**
 * Loads what `subject` names, one request at a time, and refreshes it while the tab is visible. The last value stays
 * on show during a refresh and after one that failed, but never under another subject.
 */
export function useLoaded<Value>(subject: string, load: (last?: Value) => Promise<Value>, refresh: Refresh) {
  const [loaded, setLoaded] = useState<Loaded<Value> & { subject?: string }>({});
  const wanted = useRef({ load, ...refresh });
  wanted.current = { load, ...refresh };

  useEffect(() => {
    let open = true;
    const follow = async () => {
      let last: Loaded<Value> = {};
      if (refresh.delayMillis) await sleep(refresh.delayMillis);
      while (open) {
        const { load, revision } = wanted.current;
        const next = await load(last.value).then(
          (value): Loaded<Value> => ({ value }),
          (error: Error) => ({ value: last.value, error: error.message }),
        );
        last = next;
        if (open) setLoaded({ ...last, subject });
        if (refresh.restMillis) await sleep(refresh.restMillis);
        const loadedAt = Date.now();
        const pause = () => wanted.current.pollMillis ?? (next.error ? retryMillis : Infinity);
        const due = () => wanted.current.revision !== revision || Date.now() - loadedAt >= pause();
        while (open && (document.hidden || !due())) await sleep(checkMillis);
      }
    };
    follow();
    return () => {
      open = false;
    };
  }, [subject]);

  return loaded.subject === subject ? loaded : {};
}
