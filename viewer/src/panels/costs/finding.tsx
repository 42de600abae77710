// Finds rows of a call tree, also in the branches that have not been fetched.
import type { JSX } from "preact";
import type { FunctionInfo } from "../../api/common";
import type { Matches } from "../../api/profile";
import { navigate, numbersIn, useNumber, useParameter } from "../../state/address";
import { functionMatches, useSearch, useSearchStep } from "../../state/search";
import { useAnswer, useSession } from "../../state/session";
import { share } from "../../ui/format";
import { useCostQuestion } from "./question";
import { type CallTree, descendants, nodeAt, pathOf, type TreeNode } from "./tree";

const MOST_PATHS = 50;

type Wanted = { fn: number } | { text: string };

function matchesAtHand({ root }: CallTree, wanted: Wanted): Matches {
  const isWanted = (fn: FunctionInfo): boolean =>
    "fn" in wanted ? fn.key === wanted.fn : functionMatches(wanted.text, fn);
  const isMatch = (node: TreeNode): boolean => node !== root && isWanted(node.fn);
  const outermost = descendants(root, (node) => (isMatch(node) ? [] : node.children)).filter(isMatch);
  const all = descendants(root)
    .filter(isMatch)
    .sort((a, b) => b.weight - a.weight || a.depth - b.depth);
  return {
    weight: outermost.reduce((sum, { weight }) => sum + weight, 0),
    paths: all.slice(0, MOST_PATHS).map(pathOf),
  };
}

/** Undefined while they are awaited. A bottom-up tree has every function with a cost of its own at hand. */
function useMatches(
  tree: CallTree,
  wanted: Wanted | undefined,
): (Matches & { isPartial: boolean }) | undefined {
  const isPartial = tree.answer.left_out > 0;
  const canAsk = !useSession().source.exportNotes && isPartial && tree.view === "top-down";
  const question = useCostQuestion();
  const { data, isLoading } = useAnswer("matches", wanted && canAsk ? { ...question, ...wanted } : undefined);
  if (!wanted || isLoading) return undefined;
  return data ? { ...data, isPartial: false } : { ...matchesAtHand(tree, wanted), isPartial };
}

/** The row in the address, or else the heaviest of the function that another view selected. */
export function useSelectedNode(tree: CallTree): TreeNode | undefined {
  const path = useParameter("path");
  const fn = useNumber("fn");
  const found = useMatches(tree, path === undefined && fn !== undefined ? { fn } : undefined);
  return nodeAt(tree, path ?? found?.paths[0]);
}

/** Says how much the search matches. Enter in the search box steps through the heaviest rows. */
export function Matched({ tree }: { tree: CallTree }): JSX.Element | null {
  const text = useSearch();
  const path = useParameter("path");
  const found = useMatches(tree, text === "" ? undefined : { text });
  useSearchStep((isBack) => {
    const paths = found?.paths ?? [];
    const place = paths.indexOf(path ?? "");
    const next = paths.at(isBack ? Math.max(place, 0) - 1 : (place + 1) % paths.length);
    if (next) navigate({ path: next, fn: numbersIn(next).at(-1) });
  }, !found);
  if (!found) return null;
  const none = found.isPartial ? "None of the heavier rows matches" : "Nothing matches";
  const some = `${found.isPartial ? "At least " : ""}${share(found.weight, tree.root.weight)} matches`;
  return <span role="status">{found.paths.length === 0 ? none : some}</span>;
}
