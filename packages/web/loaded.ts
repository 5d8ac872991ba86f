import { useEffect, useRef, useState } from "preact/hooks";

const [pollMillis, checkMillis] = [2000, 100];

interface Loaded<Value> {
  value?: Value;
  error?: string;
}

interface Refresh {
  /** Load again whenever this changes. */
  revision?: unknown;
  /** Load again and again. */
  poll?: boolean;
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
      while (open) {
        const { load, revision } = wanted.current;
        const next = await load(last.value).then(
          (value): Loaded<Value> => ({ value }),
          (error: Error) => ({ value: last.value, error: error.message }),
        );
        last = next;
        if (open) setLoaded({ ...last, subject });
        const pollAt = Date.now() + pollMillis;
        const due = () => wanted.current.revision !== revision || (wanted.current.poll && Date.now() >= pollAt);
        while (open && (document.hidden || !due())) await new Promise((wake) => setTimeout(wake, checkMillis));
      }
    };
    follow();
    return () => {
      open = false;
    };
  }, [subject]);

  return loaded.subject === subject ? loaded : {};
}
