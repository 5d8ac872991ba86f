import { useRef, useState } from "preact/hooks";
import type { RunView } from "#core/api/views";
import { ask } from "../api.ts";
import { ResumePreview } from "./resume-preview.tsx";

const wording = {
  cancel: { verb: "Cancel", effect: "Its queued and running jobs are stopped. You can resume it later." },
  resume: { verb: "Resume", effect: "These run again, in the same folder and with the workflow as it last ran." },
};

interface Props {
  run: RunView;
  onDone(): void;
}

/** The one thing that can be done to a run in its state, behind a confirmation. */
export function Action({ run, onDone }: Props) {
  if (run.state === "succeeded" || run.stopping) return null;
  const action = run.state === "running" ? "cancel" : "resume";
  // The key closes an open dialog when the run's state changes, so that a click meant to cancel never resumes.
  return <Confirmed key={action} action={action} run={run} onDone={onDone} />;
}

function Confirmed({ action, run, onDone }: Props & { action: keyof typeof wording }) {
  const { verb, effect } = wording[action];
  const dialog = useRef<HTMLDialogElement>(null);
  const [{ sending, error }, setStatus] = useState<{ sending?: boolean; error?: string }>({});
  const [isOpen, setOpen] = useState(false);
  const open = () => {
    setStatus({});
    setOpen(true);
    dialog.current?.showModal();
  };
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
      <button type="button" onClick={open}>
        {verb}…
      </button>
      <dialog ref={dialog} onClose={() => setOpen(false)} aria-label={`${verb} ${run.name}?`}>
        <h2>
          {verb} {run.name}?
        </h2>
        <p>{effect}</p>
        {isOpen && action === "resume" && <ResumePreview id={run.id} />}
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
