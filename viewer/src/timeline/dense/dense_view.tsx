import type { ComponentChildren, JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { THREAD_STATES } from "../../api/timeline";
import { navigate, parameter } from "../../state/address";
import { useSession } from "../../state/session";
import { instant, shortName } from "../../ui/format";
import { useSize } from "../../ui/hooks";
import { AXIS_HEIGHT, LABEL_WIDTH } from "../axis";
import { type Hover, Plot } from "../plot";
import type { Point } from "../pointer";
import { Scale } from "../scale";
import { TileProblem } from "../use_tiles";
import { useWindow } from "../window";
import { DenseBar } from "./dense_bar";
import type { Cell } from "./paint_dense";
import { ThreadRows } from "./threads";
import { useDensePainting } from "./use_painting";

const LABEL_HEIGHT = 16;

function selectThread(rows: ThreadRows, row: number): void {
  const tracks = rows.tracks[row]?.toString();
  if (tracks === undefined) return;
  navigate({
    tracks: tracks === parameter("tracks") ? undefined : tracks,
    span: undefined,
    sample: undefined,
  });
}

/** As many as there is room for, evenly spaced. */
function SparseLabels({ rows }: { rows: ThreadRows }): JSX.Element {
  const stride = Math.ceil(LABEL_HEIGHT / rows.rowHeight);
  const height = stride === 1 ? rows.rowHeight : LABEL_HEIGHT;
  const labelled = [...rows.tracks.keys()].filter(
    (row) => row % stride === 0 && row + stride <= rows.tracks.length,
  );
  return (
    <ul class="dense-labels" aria-label="Threads">
      {labelled.map((row) => (
        <li key={row} style={{ top: `${rows.y(row) - AXIS_HEIGHT}px`, height: `${height}px` }}>
          <button class="link" onClick={() => selectThread(rows, row)}>
            {rows.nameOf(row)}
          </button>
        </li>
      ))}
    </ul>
  );
}

function hoverOver(rows: ThreadRows, row: number, scale: Scale, ts: number, cell: Cell | undefined): Hover {
  const outline = { x: -2, y: rows.y(row) - 1, width: scale.width + 4, height: rows.rowHeight + 1 };
  const tip = (
    <>
      <strong class="tip-name">{cell ? shortName(cell.fn) : "No samples"}</strong>
      <div>
        At {instant(ts, scale.nsPerPixel)}
        {cell && `: ${THREAD_STATES[cell.state]}`}
      </div>
      <div class="faint">{rows.nameOf(row)}</div>
    </>
  );
  return { outline, tip };
}

export function DenseView({ depth, controls }: { depth: number; controls: ComponentChildren }): JSX.Element {
  const { run, layout } = useSession();
  const body = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(body);
  const rows = useMemo(() => new ThreadRows(run, layout.lanes, height), [run, layout, height]);
  const scale = new Scale(useWindow(), width - LABEL_WIDTH);
  const painting = useDensePainting(scale, height, rows, depth);
  const hoverAt = ({ x, y }: Point): Hover | undefined => {
    const [row, ts] = [rows.rowDrawnAt(y), scale.time(x)];
    if (rows.tracks[row] === undefined) return undefined;
    const cell = painting.cellsOf(row).find(({ from, to }) => from <= ts && ts < to);
    return hoverOver(rows, row, scale, ts, cell);
  };
  return (
    <>
      <div ref={body} class="timeline-body">
        <div class="timeline-stage" style={{ height: `${height}px` }}>
          <div class="label-column">
            {controls}
            <SparseLabels rows={rows} />
          </div>
          <Plot
            canvas={painting.canvas}
            scale={scale}
            tracksBetween={(top, bottom) => rows.tracksBetween(top, bottom)}
            hoverAt={hoverAt}
            onClick={({ y }) => selectThread(rows, rows.rowDrawnAt(y))}
          />
        </div>
        {painting.problem && <TileProblem problem={painting.problem} onRetry={painting.retry} />}
      </div>
      <DenseBar depth={depth} legend={painting.legend} />
    </>
  );
}
