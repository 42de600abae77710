// Says when the page shows less than the whole of a finished recording.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { askStatus } from "../api/server";
import { Problem } from "../api/source";
import { useSession } from "../state/session";
import { Dialog } from "../ui/dialog";
import { sentence } from "../ui/format";

function ExportBanner({ notes }: { notes: string[] }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="banner">
      <span class="cut">This is an exported page: its numbers do not follow a selection.</span>
      <button onClick={() => setOpen(true)}>What it leaves out</button>
      {isOpen && (
        <Dialog title="What this file leaves out" onClose={() => setOpen(false)}>
          <h2>What this file leaves out</h2>
          <ul>
            {notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
          For all of it, open the recording with <code>wavelens view</code>.
        </Dialog>
      )}
    </div>
  );
}

function LiveBanner({ hasChanged }: { hasChanged: boolean }): JSX.Element {
  const [isLoading, setLoading] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  const reopen = (): void => {
    setLoading(true);
    askStatus("reopen").catch((thrown) => {
      setProblem(Problem.of(thrown));
      setLoading(false);
    });
  };
  const text = hasChanged
    ? "The recording has changed since it was opened."
    : "This recording is unfinished: it is still being written, or its recorder was killed.";
  return (
    <div class="banner" role="status">
      <span class="cut">{problem ? `${sentence(problem.message)} ${problem.remedy}` : text}</span>
      {hasChanged && (
        <button disabled={isLoading} onClick={reopen}>
          {isLoading ? "Loading…" : "Load it"}
        </button>
      )}
    </div>
  );
}

export function Banner({ hasChanged }: { hasChanged: boolean }): JSX.Element | null {
  const { source, run } = useSession();
  if (source.exportNotes) return <ExportBanner notes={source.exportNotes} />;
  if (run.is_unfinished || hasChanged) return <LiveBanner hasChanged={hasChanged} />;
  const damage = run.losses.find((loss) => loss.source === "recording");
  return damage ? (
    <div class="banner" role="status">
      <span class="cut">{sentence(damage.text)} A gap here may be lost data.</span>
    </div>
  ) : null;
}
