import "./timeline.css";
import type { JSX } from "preact";
import { navigate } from "../state/address";
import { useSession } from "../state/session";
import { useKeys } from "../ui/hooks";
import { Empty } from "../ui/states";
import { selectArea, useArea } from "./area";
import { Controls } from "./controls";
import { DenseView } from "./dense/dense_view";
import { useDenseDepth } from "./dense/depth";
import { Details } from "./details/details";
import { Finder } from "./finder";
import { type Place, timeOf, usePick } from "./pick";
import { revealPatch, useOutline } from "./tracks/outline";
import { TracksView } from "./tracks/tracks_view";
import { around, windowPatch } from "./window";

/** A compact one lies above another view, which then has the details, the search and most keys. */
export function Timeline({ isCompact }: { isCompact: boolean }): JSX.Element {
  const { layout } = useSession();
  const outline = useOutline(isCompact);
  const depth = useDenseDepth();
  const area = useArea();
  const pick = usePick();
  const zoom = (): void => {
    const time = pick.place ? timeOf(pick.place) : area.time;
    if (time) navigate(windowPatch(layout, around(time, 0.1)));
  };
  const selectPickedTime = (): void => pick.place && selectArea({ time: timeOf(pick.place) });
  const reveal = (place: Place): void => navigate(revealPatch(outline.tree, layout, place));
  useKeys({ z: zoom, m: isCompact ? undefined : selectPickedTime });

  if (layout.lanes.length === 0)
    return (
      <Empty title="There is nothing to draw.">The recording has no samples, spans or counters so far.</Empty>
    );
  return (
    <div class="timeline column">
      <div class="timeline-main column">
        {depth === undefined ? (
          <TracksView {...{ outline, pick, isCompact }} controls={<Controls />} onZoomToPick={zoom} />
        ) : (
          <DenseView depth={depth} controls={<Controls />} />
        )}
        {!isCompact && <Finder tree={outline.tree} picked={pick.place} />}
      </div>
      {!isCompact && <Details pick={pick} onReveal={reveal} onZoom={zoom} />}
    </div>
  );
}
