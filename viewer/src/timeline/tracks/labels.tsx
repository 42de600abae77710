import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { at } from "../../api/common";
import type { Lane } from "../../api/timeline";
import { navigate } from "../../state/address";
import { idsText } from "../../state/selection";
import { amount, duration, grouped } from "../../ui/format";
import { AXIS_HEIGHT } from "../axis";
import { between } from "../scale";
import { flipIn } from "./outline";
import { HEAD_HEIGHT, type Outline, type Row, type Viewport } from "./rows";
import type { TreeNode } from "./tree";

const INDENT = 12;
const NOTE_TITLES: Record<string, string> = { thread: "Its CPU time", gpu_queue: "The time of its work" };

interface LabelProps {
  row: Row;
  outline: Outline;
}

/** A closed track of several counters draws one of them, and says which. */
function summaryNote({ node, isOpen }: Row, lanes: Lane[]): string {
  const lane = lanes[node.summary[0] ?? -1];
  if (node.children.length > 0) return "";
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
      <span class={node.busy > 0 ? "faint note" : "faint note cut"} title={NOTE_TITLES[node.kind]}>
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

/** Scrolling moves dozens of labels in each frame, and changes none. */
function KeptHeadLabel({ row, outline }: LabelProps): JSX.Element {
  return useMemo(() => <HeadLabel row={row} outline={outline} />, [row, outline]);
}

function LaneLabel({ row, outline, isHeadless }: LabelProps & { isHeadless: boolean }): JSX.Element {
  const id = row.lane ?? 0;
  const { kind, name, depth, max, unit = "" } = at(outline.lanes, id);
  const flip = (event: MouseEvent): void => {
    event.stopPropagation();
    flipIn(outline.tree, "toggled", outline.tree.firstLaneId + id);
  };
  return (
    <div class="lane-label">
      {isHeadless && row.height > 3 * HEAD_HEIGHT && <div class="cut">{row.node.name}</div>}
      <div class="cut faint" title={name}>
        {name}
      </div>
      {kind === "counter" && max !== undefined && <div class="faint note">up to {amount(max, unit)}</div>}
      {row.isDeep && (
        <button class="link action" onClick={flip}>
          {row.isFolded ? `Show all ${grouped(depth)} levels` : "Show fewer levels"}
        </button>
      )}
    </div>
  );
}

/** A click selects a node's tracks, Ctrl adds or removes them, and Shift adds all since the last click. */
function useLabelClick(rows: Row[], selected: Set<number>): (node: TreeNode, event: MouseEvent) => void {
  const anchor = useRef<TreeNode | undefined>(undefined);
  return (node, { ctrlKey, metaKey, shiftKey }) => {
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
  };
}

/** An open group stands for none, as its members have rows of their own. */
export function tracksIn(rows: Row[]): number[] {
  return rows.flatMap(({ node, isOpen }) => (isOpen && node.children.length > 0 ? [] : node.tracks));
}

interface Props {
  outline: Outline;
  viewport: Viewport;
  selected: Set<number>;
}

export function Labels({ outline, viewport, selected }: Props): JSX.Element {
  const click = useLabelClick(viewport.rows, selected);
  const label = (row: Row): JSX.Element => {
    const { node, isHead, lane } = row;
    const top = Math.max(viewport.y(row), viewport.ceiling(row));
    const bottom = viewport.y(row) + row.height;
    // The label of a tall row stays in sight while the row scrolls by.
    const shownTop = row.height > 3 * HEAD_HEIGHT ? Math.min(top, bottom - 3 * HEAD_HEIGHT) : viewport.y(row);
    const style = {
      top: `${shownTop - AXIS_HEIGHT}px`,
      height: `${Math.min(bottom, viewport.height + 3 * HEAD_HEIGHT) - shownTop}px`,
      paddingLeft: `${row.indent * INDENT}px`,
    };
    const kinds = [isHead && "head", node.children.length > 0 && "group", viewport.isFixed(row) && "fixed"];
    return (
      <div
        key={isHead ? node.id : `lane ${lane}`}
        class={["track-label", ...kinds.filter(Boolean)].join(" ")}
        role="treeitem"
        aria-label={isHead ? node.name : `${node.name}: ${outline.lanes[lane ?? 0]?.name}`}
        aria-level={row.indent + (isHead ? 1 : 2)}
        aria-expanded={isHead ? row.isOpen : undefined}
        aria-selected={selected.size > 0 && node.tracks.every((id) => selected.has(id))}
        style={style}
        onClick={(event) => click(node, event)}
      >
        {isHead ? (
          <KeptHeadLabel row={row} outline={outline} />
        ) : (
          <LaneLabel row={row} outline={outline} isHeadless={top > viewport.y(row)} />
        )}
      </div>
    );
  };
  return (
    <div class="track-labels" role="tree" aria-label="Tracks" aria-multiselectable>
      {viewport.visible.toSorted((a, b) => a.top - b.top).map(label)}
    </div>
  );
}
