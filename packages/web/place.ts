import { useEffect, useState } from "preact/hooks";

/** What is open. It lives in the URL's fragment, so that links, reloading and Back work in a report too. */
export interface Place {
  run?: string;
  job?: string;
  task?: number;
}

export function link(place: Place): string {
  const parts = Object.entries(place).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(parts.map(([name, value]) => [name, String(value)]))}`;
}

export function usePlace(): Place {
  const [fragment, setFragment] = useState(location.hash);
  useEffect(() => {
    const follow = () => setFragment(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const { run, job, task } = Object.fromEntries(new URLSearchParams(fragment.slice(1)));
  return { run, job, task: task === undefined ? undefined : Number(task) };
}
