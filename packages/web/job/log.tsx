import { useLayoutEffect, useRef } from "preact/hooks";
import stripAnsi from "strip-ansi";

/** A progress bar redraws its line after a carriage return. */
const lastDrawn = (line: string) => line.split("\r").findLast(Boolean) ?? "";

/** Stays at its end as the text grows, unless the reader has scrolled up. */
export function LogText({ text }: { text: string }) {
  const element = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={element}
      onScroll={({ currentTarget: pre }) => {
        atEnd.current = pre.scrollTop + pre.clientHeight >= pre.scrollHeight - 4;
      }}
    >
      {stripAnsi(text).split("\n").map(lastDrawn).join("\n")}
    </pre>
  );
}
