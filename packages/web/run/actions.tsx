import { useRef, useState } from "preact/hooks";
import type { RunView } from "#core/api/views";
import { ask } from "../api.ts";

const wording = {
  cancel: { verb: "Cancel", effect: "Its queued and running jobs are stopped. You can resume it later." },
};

interface Props {
  run: RunView;
  onDone(): void;
}

/** The one thing that can be done to a run in its state, behind a confirmation. */
export function Action({ run, onDone }: Props) {
  if (run.state !== "running" || run.stopping) return null;
  const action = "cancel";
  // The key closes an open dialog when the run's state changes, so that a click meant to cancel never resumes.
  return <Confirmed key={action} action={action} run={run} onDone={onDone} />;
}

function Confirmed({ action, run, onDone }: Props & { action: keyof typeof wording }) {
  const { verb, effect } = wording[action];
  const dialog = useRef<HTMLDialogElement>(null);
  const [{ sending, error }, setStatus] = useState<{ sending?: boolean; error?: string }>({});
  const confirm = () => {
    setStatus({ sending: true });
    ask(action, { id: run.id }).then(
      () => {
        setStatus({});
        dialog.current?.close();
        onDone();
      },
      (error: Error) => setStatus({ error: error.message }),
    );
  };
  return (
    <>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        {verb}…
      </button>
      <dialog ref={dialog} aria-label={`${verb} ${run.name}?`}>
        <h2>
          {verb} {run.name}?
        </h2>
        <p>{effect}</p>
        {error && (
          <p class="notice failed" role="alert">
            {error}
          </p>
        )}
        <form method="dialog" class="toolbar">
          <button type="submit">Back</button>
          <button type="button" class="primary" disabled={sending} onClick={confirm}>
            {verb} run
          </button>
        </form>
      </dialog>
    </>
  );
}
