import type { JSX } from "preact";
import { navigate } from "../state/address";
import { idsIn, useSelection } from "../state/selection";
import { useSession } from "../state/session";
import { duration, instant, plural, trackName } from "../ui/format";
import { useKeys } from "../ui/hooks";

/** Says what every view is of. */
export function SelectionBox(): JSX.Element {
  const { run, layout, source } = useSession();
  const { from, to, tracks } = useSelection();
  const hasTime = from !== undefined || to !== undefined;
  const [start, end] = [from ?? layout.start, to ?? layout.end];
  const chosen = [...idsIn(tracks, run.tracks.length)].flatMap((id) => run.tracks[id] ?? []);
  useKeys({
    Escape: () =>
      navigate({ from: undefined, to: undefined, tracks: undefined, span: undefined, sample: undefined }),
  });
  return (
    <div class="selection-box" role="group" aria-label="Selection">
      <div>
        <span class="cut">
          <strong>{duration(end - start)}</strong>
          <span class="faint">
            {hasTime ? ` from ${instant(start, (end - start) / 100)}` : " · the whole run"}
          </span>
        </span>
        {hasTime && (
          <button
            class="link"
            aria-label="Clear the selected time"
            onClick={() => navigate({ from: undefined, to: undefined })}
          >
            ✕
          </button>
        )}
      </div>
      <div>
        <span class={tracks ? "cut" : "cut faint"}>
          {!tracks
            ? hasTime || source.exportNotes
              ? "All tracks"
              : "Drag on the right to select time"
            : chosen.length === 1 && chosen[0]
              ? trackName(chosen[0])
              : plural(chosen.length, "track")}
        </span>
        {tracks && (
          <button
            class="link"
            aria-label="Clear the selected tracks"
            onClick={() => navigate({ tracks: undefined })}
          >
            ✕
          </button>
        )}
      </div>
    </div>
  );
}
