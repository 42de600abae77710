// Which tracks are open, pinned and selected, as the address says.
import { useMemo } from "preact/hooks";
import { at } from "../../api/common";
import type { Layout } from "../../api/timeline";
import { type Key, navigate, parameter, type Patch, useParameter } from "../../state/address";
import { idsIn, idsText } from "../../state/selection";
import { useSession } from "../../state/session";
import { pickPatch, type Place, timeOf } from "../pick";
import { clamp, type Interval, lengthOf } from "../scale";
import { around, currentWindow, windowPatch } from "../window";
import { isOpen, LEVEL_HEIGHT, MOST_SPAN_LEVELS, type Outline } from "./rows";
import { buildTree, type Tree, type TreeNode } from "./tree";

/** What the header, the minimap and the rows other than stacks are taken to need of the window's height. */
const RESERVED_HEIGHT = 330;
const FEWEST_STACK_LEVELS = 9;
/** A revealed span that would be narrower than this share of the window is zoomed to. */
const NARROWEST_SHARE = 0.01;

export function useOutline(isCompact: boolean): Outline {
  const { run, layout } = useSession();
  const [toggled, pinned] = [useParameter("toggled"), useParameter("pinned")];
  const tree = useMemo(() => buildTree(run, layout), [run, layout]);
  return useMemo(() => {
    const levels = isCompact ? 0 : (innerHeight - RESERVED_HEIGHT) / LEVEL_HEIGHT / (tree.openThreads || 1);
    return {
      tree,
      lanes: layout.lanes,
      toggled: idsIn(toggled, tree.idCount),
      pinned: idsIn(pinned, tree.idCount),
      mostStackLevels: clamp(Math.floor(levels), FEWEST_STACK_LEVELS, 64),
    };
  }, [tree, layout, toggled, pinned, isCompact]);
}

function flip(ids: Set<number>, id: number): void {
  if (!ids.delete(id)) ids.add(id);
}

export function flipIn(tree: Tree, key: Key, id: number): void {
  const ids = idsIn(parameter(key), tree.idCount);
  flip(ids, id);
  navigate({ [key]: idsText(ids) });
}

function openingPatch(tree: Tree, place: Place): Patch {
  const toggled = idsIn(parameter("toggled"), tree.idCount);
  for (let node: TreeNode | undefined = at(tree.owners, place.lane); node; node = node.parent)
    if (!isOpen(node, toggled)) flip(toggled, node.id);
  if ("span" in place && place.row >= MOST_SPAN_LEVELS) toggled.add(tree.firstLaneId + place.lane);
  return { toggled: idsText(toggled) };
}

/** It keeps the scale if it can, and the window too. */
function windowShowing(shown: Interval, time: Interval): Interval {
  const share = lengthOf(time) / lengthOf(shown);
  const isInstant = lengthOf(time) <= 1;
  if (share > 1) return around(time, 0.1);
  if (share < NARROWEST_SHARE && !isInstant) return around(time, 5);
  if (time.from >= shown.from && time.to <= shown.to) return shown;
  return around(time, (1 / share - 1) / 2);
}

/** Picks it, opens its track, and moves the window to it. The tracks then scroll to whatever is picked. */
export function revealPatch(tree: Tree, layout: Layout, place: Place): Patch {
  return {
    ...pickPatch(place),
    ...openingPatch(tree, place),
    ...windowPatch(layout, windowShowing(currentWindow(layout), timeOf(place))),
    dense: undefined,
  };
}
