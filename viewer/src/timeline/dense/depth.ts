import type { Layout } from "../../api/timeline";
import { useNumber } from "../../state/address";
import { useSession } from "../../state/session";
import { clamp } from "../scale";

/** Below what starts a program or a thread. */
const FIRST_DEPTH = 5;

/** The root's depth is 0. It is -1 if no stacks were sampled. */
export const deepestOf = ({ lanes }: Layout): number =>
  lanes.reduce((most, { kind, depth }) => (kind === "stacks" ? Math.max(most, depth - 1) : most), -1);

export const firstDepth = (layout: Layout): number => Math.min(FIRST_DEPTH, deepestOf(layout));

/** Undefined outside dense mode. */
export function useDenseDepth(): number | undefined {
  const depth = useNumber("dense");
  const deepest = deepestOf(useSession().layout);
  return depth === undefined || deepest < 0 ? undefined : clamp(depth, 0, deepest);
}
