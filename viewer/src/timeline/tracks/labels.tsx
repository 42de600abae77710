import type { JSX } from "preact";
import { useCallback, useMemo, useRef } from "preact/hooks";
import { at } from "../../api/common";
import type { Lane } from "../../api/timeline";
import { navigate } from "../../state/address";
import { idsText } from "../../state/selection";
import { amount, duration, grouped } from "../../ui/format";
import { AXIS_HEIGHT, type Band } from "../axis";
import { between, clamp } from "../scale";
import { flipIn } from "./outline";
import { doublingIds, HEAD_HEIGHT, type Outline, type Row, type Viewport } from "./rows";
import type { TreeNode } from "./tree";

const INDENT = 12;
const TALLEST_LABEL = 3 * HEAD_HEIGHT;
const NOTE_TITLES: Record<string, string> = { thread: "Its CPU time", gpu_queue: "The time of its work" };

interface LabelProps {
  row: Row;
  outline: Outline;
}

/** A closed track of several counters draws one of them, and says which. */
function summaryNote({ node, isOpen }: Row, lanes: Lane[]): string {
  const lane = lanes[node.summary[0] ?? -1];
  if (node.children.length > 0) return node.summedBusy ? duration(node.summedBusy) : "";
  if (node.busy > 0) return duration(node.busy);
  return !isOpen && lane && lane.kind !== "stacks" ? lane.name : "";
}

function HeadLabel({ row, outline: { tree, lanes, pinned } }: LabelProps): JSX.Element {
  const { node, isOpen } = row;
  const flip = (key: "toggled" | "pinned") => (event: MouseEvent) => {
    event.stopPropagation();
    flipIn(tree, key, node.id);
  };
  const isPinned = pinned.has(node.id);
  return (
    <div class="label-line" title={node.parent ? `${node.name}, in ${node.parent.name}` : node.name}>
      <button class="opener" aria-label={isOpen ? "Close" : "Open"} onClick={flip("toggled")} />
      <span class="cut name">{node.name}</span>
      <span
        class={node.busy > 0 ? "faint note" : "faint note cut"}
        title={node.summedBusy ? "Their CPU time" : NOTE_TITLES[node.kind]}
      >
        {summaryNote(row, lanes)}
      </span>
      <button
        class="pin"
        aria-label="Pin"
        title="Keep at the top"
        aria-pressed={isPinned}
        onClick={flip("pinned")}
      />
    </div>
  );
}

function LevelSteps({ row, outline: { tree, lanes, toggled } }: LabelProps): JSX.Element {
  const lane = row.lane ?? 0;
  const [depth, allId, doublings] = [
    grouped(at(lanes, lane).depth),
    tree.firstLaneId + lane,
    doublingIds(tree, lane),
  ];
  const more = doublings.find((id) => !toggled.has(id)) ?? allId;
  const fewer = [...doublings, allId].findLast((id) => toggled.has(id));
  const step = (text: string, name: string, id: number): JSX.Element => {
    const flip = (event: MouseEvent): void => {
      event.stopPropagation();
      flipIn(tree, "toggled", id);
    };
    return (
      <button key={text} class="link action" aria-label={name} onClick={flip}>
        {text}
      </button>
    );
  };
  return (
    <>
      <div class="faint note">
        {row.isFolded ? `${grouped(row.levels)} of ${depth}` : `All ${depth}`} levels
      </div>
      <div class="level-steps">
        {row.isFolded && step("More levels", "More levels", more)}
        {row.isFolded && step("All", `Show all ${depth} levels`, allId)}
        {fewer !== undefined && step("Fewer", "Fewer levels", fewer)}
      </div>
    </>
  );
}

function LaneLabel({ row, outline }: LabelProps): JSX.Element {
  const { kind, name, max, unit = "" } = at(outline.lanes, row.lane ?? 0);
  return (
    <div class="lane-label">
      <div class="cut faint" title={name}>
        {name}
      </div>
      {kind === "counter" && max !== undefined && <div class="faint note">up to {amount(max, unit)}</div>}
      {row.isDeep && <LevelSteps row={row} outline={outline} />}
    </div>
  );
}

/** A click selects a node's tracks, Ctrl adds or removes them, and Shift adds all since the last click. */
function useLabelClick(rows: Row[], selected: Set<number>): (node: TreeNode, event: MouseEvent) => void {
  const anchor = useRef<TreeNode | undefined>(undefined);
  return useCallback(
    (node, { ctrlKey, metaKey, shiftKey }) => {
      const isAdding = ctrlKey || metaKey || shiftKey;
      const wasSelected = node.tracks.every((id) => selected.has(id));
      const ids = new Set(isAdding ? selected : []);
      const places = [node, anchor.current].map((end) => rows.findIndex((row) => row.node === end));
      if (shiftKey && !places.includes(-1)) {
        const { from, to } = between(at(places, 0), at(places, 1));
        for (const id of [...node.tracks, ...tracksIn(rows.slice(from, to + 1))]) ids.add(id);
      } else if (wasSelected && (isAdding || selected.size === node.tracks.length)) {
        for (const id of node.tracks) ids.delete(id);
      } else {
        for (const id of node.tracks) ids.add(id);
      }
      anchor.current = node;
      navigate({ tracks: idsText(ids), span: undefined, sample: undefined });
    },
    [rows, selected],
  );
}

/** An open group stands for none, as its members have rows of their own. */
export function tracksIn(rows: Row[]): number[] {
  return rows.flatMap(({ node, isOpen }) => (isOpen && node.children.length > 0 ? [] : node.tracks));
}

interface PlacedProps extends LabelProps {
  /** Among all the rows, so that scrolling changes it for few. */
  top: number;
  height: number;
  layer?: "heading" | "fixed";
  isSelected: boolean;
  onClick: (node: TreeNode, event: MouseEvent) => void;
}

function Label({ row, outline, top, height, layer, isSelected, onClick }: PlacedProps): JSX.Element {
  const { node, isHead, lane } = row;
  const kinds = [isHead && "head", node.children.length > 0 && "group", layer];
  return (
    <div
      class={["track-label", ...kinds.filter(Boolean)].join(" ")}
      role="treeitem"
      aria-label={isHead ? node.name : `${node.name}: ${outline.lanes[lane ?? 0]?.name}`}
      aria-level={row.indent + (isHead ? 1 : 2)}
      aria-expanded={isHead ? row.isOpen : undefined}
      aria-selected={isSelected}
      style={{ top: `${top}px`, height: `${height}px`, paddingLeft: `${row.indent * INDENT}px` }}
      onClick={(event) => onClick(node, event)}
    >
      {isHead ? <HeadLabel row={row} outline={outline} /> : <LaneLabel row={row} outline={outline} />}
    </div>
  );
}

/** Scrolling moves dozens of labels in each frame, and changes few. */
function KeptLabel({ row, outline, top, height, layer, isSelected, onClick }: PlacedProps): JSX.Element {
  return useMemo(
    () => <Label {...{ row, outline, top, height, layer, isSelected, onClick }} />,
    [row, outline, top, height, layer, isSelected, onClick],
  );
}

/** The label of a tall row stays in sight, below its heading, while the row scrolls by. */
function bandOfLabel(viewport: Viewport, row: Row): Band {
  const y = viewport.y(row);
  if (row.height <= TALLEST_LABEL) return [y, row.height];
  const bottom = y + row.height;
  const top = clamp(viewport.ceiling(row) + (row.isHead ? 0 : HEAD_HEIGHT), y, bottom - TALLEST_LABEL);
  return [top, Math.min(bottom - top, viewport.height)];
}

interface Props {
  outline: Outline;
  viewport: Viewport;
  selected: Set<number>;
}

export function Labels({ outline, viewport, selected }: Props): JSX.Element {
  const { scrollTop, visible } = viewport;
  const click = useLabelClick(viewport.rows, selected);
  const heading = viewport.heading();
  const label = (row: Row): JSX.Element => {
    const isHeading = row === heading?.row;
    const [y, height] = isHeading ? [heading.y, row.height] : bandOfLabel(viewport, row);
    return (
      <KeptLabel
        key={row.isHead ? row.node.id : `lane ${row.lane}`}
        {...{ row, outline, height }}
        top={y - AXIS_HEIGHT + scrollTop}
        layer={viewport.isFixed(row) ? "fixed" : isHeading ? "heading" : undefined}
        isSelected={selected.size > 0 && row.node.tracks.every((id) => selected.has(id))}
        onClick={click}
      />
    );
  };
  const rows = heading && !visible.includes(heading.row) ? [heading.row, ...visible] : visible;
  return (
    <div class="track-labels" role="tree" aria-label="Tracks" aria-multiselectable>
      <div role="none" style={{ transform: `translateY(${-scrollTop}px)` }}>
        {rows.toSorted((a, b) => a.top - b.top).map(label)}
      </div>
    </div>
  );
}
