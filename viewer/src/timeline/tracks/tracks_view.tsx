import type { ComponentChildren, JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { idsIn } from "../../state/selection";
import { useSize } from "../../ui/hooks";
import { useArea } from "../area";
import { AXIS_HEIGHT, LABEL_WIDTH } from "../axis";
import { useCriticalPath } from "../critical_path";
import type { Pick } from "../pick";
import { type Hover, Plot } from "../plot";
import type { Point } from "../pointer";
import { Scale } from "../scale";
import { TileProblem } from "../use_tiles";
import { useWindow } from "../window";
import { Labels, tracksIn } from "./labels";
import { markAt, pickSubject } from "./marks";
import { bottomOf, HEAD_HEIGHT, listRows, type Outline, type Row, rowFinder, Viewport } from "./rows";
import type { Mark } from "./scene";
import { useScrollKeys, useScrollToPick, useScrollTop } from "./scrolling";
import { Tip } from "./tips";
import { usePainting } from "./use_painting";

interface Props {
  outline: Outline;
  pick: Pick;
  isCompact: boolean;
  controls: ComponentChildren;
  onZoomToPick: () => void;
}

export function TracksView({ outline, pick, isCompact, controls, onZoomToPick }: Props): JSX.Element {
  const { tree, lanes } = outline;
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const scrollTop = useScrollTop(scroller, isCompact);
  const area = useArea();
  const rows = useMemo(() => listRows(outline), [outline]);
  const rowOf = useMemo(() => rowFinder(tree, rows), [tree, rows]);
  const selected = useMemo(() => idsIn(area.tracks, tree.firstLaneId), [area.tracks, tree]);
  const viewport = new Viewport(rows, scrollTop, size.height);
  const scale = new Scale(useWindow(), size.width - LABEL_WIDTH);
  const isSelected = (row: Row): boolean => !area.tracks || tracksIn([row]).some((id) => selected.has(id));
  const critical = useCriticalPath();
  const painting = usePainting(scale, {
    outline,
    viewport,
    rowOf,
    pick,
    selectedTime: area.time,
    isSelected,
    criticalPath: critical.data,
  });
  useScrollToPick(scroller, viewport, pick.place, pick.place && rowOf(pick.place.lane));
  useScrollKeys(scroller, viewport, !isCompact);

  const markUnder = (point: Point): Mark | undefined =>
    markAt(painting.marksOf(viewport.between(point.y, point.y).at(-1)), scale, point);
  const hoverAt = (point: Point): Hover | undefined => {
    const mark = markUnder(point);
    if (!mark) return undefined;
    const { subject } = mark;
    const owner = tree.owners[subject.kind === "span" ? subject.place.lane : subject.lane];
    const tip = (
      <>
        <Tip subject={subject} ts={scale.time(point.x)} scale={scale} lanes={lanes} />
        <div class="faint">{owner?.name}</div>
      </>
    );
    return { outline: mark, tip };
  };
  return (
    <div class="timeline-body">
      <div ref={scroller} class="tracks-scroller">
        <div style={{ height: `${AXIS_HEIGHT + bottomOf(rows.at(-1)) + HEAD_HEIGHT}px`, minHeight: "100%" }}>
          <div class="timeline-stage" style={{ height: `${size.height}px` }}>
            <div class="label-column">
              {controls}
              <Labels outline={outline} viewport={viewport} selected={selected} />
            </div>
            <Plot
              canvas={painting.canvas}
              scale={scale}
              tracksBetween={(top, bottom) => tracksIn(viewport.between(top, bottom))}
              hoverAt={hoverAt}
              onClick={(point) => pickSubject(markUnder(point)?.subject, scale.time(point.x))}
              onDoubleClick={() => pick.place && onZoomToPick()}
            />
          </div>
        </div>
      </div>
      {critical.problem && <TileProblem problem={critical.problem} onRetry={() => critical.retry?.()} />}
      {painting.problem && <TileProblem problem={painting.problem} onRetry={painting.retry} />}
    </div>
  );
}
