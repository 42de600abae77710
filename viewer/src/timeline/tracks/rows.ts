// The tree as rows from top to bottom, and which of them are on the screen.
import { at } from "../../api/common";
import type { Lane } from "../../api/timeline";
import { AXIS_HEIGHT } from "../axis";
import { MOST_DOUBLINGS, type Tree, type TreeNode } from "./tree";

export const HEAD_HEIGHT = 22;
/** Of one frame or span. */
export const LEVEL_HEIGHT = 16;
export const LANE_PADDING = 3;
export const MOST_SPAN_LEVELS = 8;
/** So few more are not worth folding. */
const SPARE_LEVELS = 2;
const COUNTER_HEIGHT = 38;
/** Pinned rows that would take more of the height than this scroll like the others. */
const MOST_PINNED_SHARE = 0.7;

export interface Row {
  node: TreeNode;
  indent: number;
  /** The first of its node, with the name. */
  isHead: boolean;
  isOpen: boolean;
  isPinned: boolean;
  /** Without one, the row shows the node's summary. */
  lane?: number;
  /** How many of the lane's levels it has room for. */
  levels: number;
  /** Whether the lane has more levels than it shows at first. */
  isDeep: boolean;
  /** Whether some are left out now. */
  isFolded: boolean;
  top: number;
  height: number;
}

export interface Outline {
  tree: Tree;
  lanes: Lane[];
  toggled: Set<number>;
  pinned: Set<number>;
  mostStackLevels: number;
}

export const isOpen = (node: TreeNode, toggled: Set<number>): boolean =>
  node.startsOpen !== toggled.has(node.id);

type Shape = Pick<Row, "lane" | "levels" | "isDeep" | "isFolded" | "height">;

const SHALLOW = { levels: 1, isDeep: false, isFolded: false };

export const doublingIds = ({ firstDoublingId }: Tree, lane: number): number[] =>
  Array.from({ length: MOST_DOUBLINGS }, (_, i) => firstDoublingId + lane * MOST_DOUBLINGS + i);

function wantedLevels({ tree, toggled }: Outline, lane: number, atFirst: number): number {
  if (toggled.has(tree.firstLaneId + lane)) return Infinity;
  return atFirst * 2 ** doublingIds(tree, lane).filter((id) => toggled.has(id)).length;
}

function laneShape(outline: Outline, id: number): Shape {
  const { kind, depth } = at(outline.lanes, id);
  if (kind === "counter") return { ...SHALLOW, lane: id, height: COUNTER_HEIGHT };
  const most = kind === "stacks" ? outline.mostStackLevels : MOST_SPAN_LEVELS;
  const isDeep = depth > most + SPARE_LEVELS;
  const wanted = isDeep ? wantedLevels(outline, id, most) : most;
  const isFolded = depth > wanted + SPARE_LEVELS;
  const levels = isFolded ? wanted : Math.max(depth, 1);
  return { lane: id, levels, isDeep, isFolded, height: levels * LEVEL_HEIGHT + 2 * LANE_PADDING };
}

function pinnedNodes(nodes: TreeNode[], pinned: Set<number>): TreeNode[] {
  return nodes.flatMap((node) => [
    ...(pinned.has(node.id) ? [node] : []),
    ...pinnedNodes(node.children, pinned),
  ]);
}

export function listRows(outline: Outline): Row[] {
  const { tree, lanes, toggled, pinned } = outline;
  const rows: Row[] = [];
  let top = 0;
  const addNode = (node: TreeNode, indent: number, isPinned: boolean): void => {
    const shared = { node, indent, isPinned, isOpen: isOpen(node, toggled) };
    const shapes = shared.isOpen ? node.lanes.map((lane) => laneShape(outline, lane)) : [];
    const isOneRow = shapes.length === 1 && !shapes[0]?.isDeep && lanes[at(node.lanes, 0)]?.kind === "spans";
    if (!isOneRow) shapes.unshift({ ...SHALLOW, height: HEAD_HEIGHT });
    shapes.forEach((shape, i) => {
      rows.push({ ...shared, ...shape, isHead: i === 0, top });
      top += shape.height;
    });
    for (const child of shared.isOpen ? node.children : [])
      if (!pinned.has(child.id)) addNode(child, indent + 1, isPinned);
  };
  for (const node of pinned.size > 0 ? pinnedNodes(tree.roots, pinned) : []) addNode(node, 0, true);
  for (const node of tree.roots) if (!pinned.has(node.id)) addNode(node, 0, false);
  return rows;
}

export const bottomOf = (row: Row | undefined): number => (row ? row.top + row.height : 0);

/** An open heading draws only its thread's states. */
export function lanesIn({ lane, node, isOpen }: Row, lanes: Lane[]): number[] {
  if (lane !== undefined) return [lane];
  return isOpen ? node.lanes.filter((id) => lanes[id]?.kind === "stacks") : node.summary;
}

/** Finds the row of a lane, or else the nearest one that it is closed within. */
export function rowFinder({ owners }: Tree, rows: Row[]): (lane: number) => Row | undefined {
  const ofLane = new Map(rows.map((row) => [row.lane, row]));
  const ofNode = new Map(rows.filter((row) => row.isHead).map((row) => [row.node, row]));
  return (lane) => {
    let row = ofLane.get(lane);
    for (let node = owners[lane]; node && !row; node = node.parent) row = ofNode.get(node);
    return row;
  };
}

/** The rows seen through a canvas of some height, below its axis. */
export class Viewport {
  /** Of the rows that do not scroll. */
  readonly fixedHeight: number;
  /** Those that scroll come first, as the others are drawn over them. */
  readonly visible: Row[] = [];

  constructor(
    readonly rows: Row[],
    readonly scrollTop: number,
    readonly height: number,
  ) {
    const room = height - AXIS_HEIGHT;
    const fixedCount = rows.findIndex((row) => !row.isPinned || bottomOf(row) > room * MOST_PINNED_SHARE);
    const fixed = fixedCount < 0 ? rows : rows.slice(0, fixedCount);
    this.fixedHeight = bottomOf(fixed.at(-1));
    for (let i = this.firstEndingAfter(this.fixedHeight + scrollTop); i < rows.length; i++) {
      const row = at(rows, i);
      if (row.top >= scrollTop + room) break;
      this.visible.push(row);
    }
    this.visible.push(...fixed);
  }

  isFixed(row: Row): boolean {
    return row.top < this.fixedHeight;
  }

  /** On the canvas. */
  y(row: Row): number {
    return AXIS_HEIGHT + row.top - (this.isFixed(row) ? 0 : this.scrollTop);
  }

  /** Above this, the row is covered. */
  ceiling(row: Row): number {
    return AXIS_HEIGHT + (this.isFixed(row) ? 0 : this.fixedHeight);
  }

  between(top: number, bottom: number): Row[] {
    return this.visible.filter(
      (row) => Math.max(this.y(row), this.ceiling(row)) <= bottom && this.y(row) + row.height > top,
    );
  }

  /** The next one or two screens of rows. They change a screen at a time, so they are asked for together. */
  ahead(direction: number): Row[] {
    const screen = Math.floor(this.scrollTop / this.height);
    const [first, end] = direction > 0 ? [screen + 1, screen + 3] : [screen - 1, screen + 1];
    return this.rows.slice(
      this.firstEndingAfter(first * this.height),
      this.firstEndingAfter(end * this.height),
    );
  }

  /** The heading of the lanes at the top, whose label stays in sight until the last of them pushes it out. */
  heading(): { row: Row; y: number } | undefined {
    let first = this.firstEndingAfter(this.fixedHeight + this.scrollTop);
    let last = first;
    while (this.rows[first]?.isHead === false) first--;
    while (this.rows[last + 1]?.isHead === false) last++;
    const row = this.rows[first];
    if (!row || first === last || this.isFixed(row)) return undefined;
    const end = AXIS_HEIGHT + bottomOf(this.rows[last]) - this.scrollTop;
    return { row, y: Math.min(this.ceiling(row), end - row.height) };
  }

  private firstEndingAfter(top: number): number {
    let [low, high] = [0, this.rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (bottomOf(this.rows[middle]) > top) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
