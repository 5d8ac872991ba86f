import { counted } from "#core/counts";
import { ask } from "../api.ts";
import { useLoaded } from "../loaded.ts";

const mostRows = 8;

export function ResumePreview({ id }: { id: string }) {
  const { value, error } = useLoaded(id, () => ask("resume", { id, dryRun: true }), {});
  if (!value) return <p class={error ? "notice failed" : "quiet"}>{error ?? "Finding what would run…"}</p>;
  const { redo, kept, warnings } = value;
  return (
    <>
      <table aria-label="To run">
        <tbody>
          {redo.slice(0, mostRows).map(({ job, tasks, why }) => (
            <tr key={`${job} ${why}`}>
              <td class="text">{job}</td>
              <td class="figure">{counted(tasks, "task")}</td>
              <td class="text quiet">{why}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p>
        {redo.length > mostRows && `And ${redo.length - mostRows} more. `}
        Kept: {counted(kept, "task")}. {warnings.join(" ")}
      </p>
      <p class="quiet">
        To take in a fix to the workflow or its files, run <code>muster resume {id} FILE</code> instead.
      </p>
    </>
  );
}
