// A call tree whose light branches are fetched when someone goes there.
import { useMemo, useReducer } from "preact/hooks";
import { at } from "../../api/common";
import type { Direction, Tree } from "../../api/profile";
import { Problem } from "../../api/source";
import { navigate, numbersIn } from "../../state/address";
import { type Asked, useAnswer, useSession } from "../../state/session";
import { type Costed } from "./columns";
import { useCostQuestion } from "./question";

export interface TreeNode extends Costed {
  /** From its path, so it is the same in the tree of another selection. */
  id: number;
  /** None for the root, which stands for the whole tree. */
  parent?: TreeNode;
  depth: number;
  recursion: number;
  weight: number;
  /** The heaviest first. */
  children: TreeNode[];
  childCount: number;
  isAsked?: boolean;
  problem?: Problem;
}

const ID_PRIME = 2 ** 47 - 115;

function graft(onto: TreeNode, tree: Tree): void {
  const nodes: TreeNode[] = [];
  onto.children = [];
  for (const [place, fnPlace, recursion, childCount, weight, ...values] of tree.rows) {
    const parent = nodes[place] ?? onto;
    const fn = at(tree.functions, fnPlace);
    const id = (parent.id * 33 + fn.key) % ID_PRIME;
    const node = {
      id,
      parent,
      depth: parent.depth + 1,
      fn,
      values,
      recursion,
      weight,
      children: [],
      childCount,
    };
    nodes.push(node);
    parent.children.push(node);
  }
}

function rootOf(tree: Tree): TreeNode {
  const fn = { key: 0, name: "all", module: "", kind: "label" } as const;
  const values = tree.measures.flatMap(({ total }) => [total, 0]);
  const root: TreeNode = {
    id: 1,
    depth: -1,
    fn,
    values,
    recursion: 1,
    weight: tree.weight,
    children: [],
    childCount: 0,
    isAsked: true,
  };
  graft(root, tree);
  return root;
}

/** From the outermost, without the root. */
export function lineageOf(node: TreeNode): TreeNode[] {
  const nodes = [];
  for (let step = node; step.parent; step = step.parent) nodes.push(step);
  return nodes.reverse();
}

export const pathOf = (node: TreeNode): string =>
  lineageOf(node)
    .map(({ fn }) => fn.key)
    .join(",");

/** Depth first. It enters a node only if `childrenOf` gives its children. */
export function descendants(
  start: TreeNode,
  childrenOf = (node: TreeNode): TreeNode[] => node.children,
): TreeNode[] {
  const found = [];
  const pending = childrenOf(start).toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    found.push(node);
    for (const child of childrenOf(node).toReversed()) pending.push(child);
  }
  return found;
}

/** As in `report`: the heaviest child, while it has 5% of the start and outweighs its parent's own work. */
export function hotEnd({ answer, view }: CallTree, from: TreeNode): TreeNode {
  const start = (view === "bottom-up" && !from.parent ? from.children[0] : from) ?? from;
  for (let node = start; ;) {
    const [heaviest] = node.children;
    const own = view === "top-down" && !answer.is_formula ? (node.values[1] ?? 0) : 0;
    if (!heaviest || (node !== start && heaviest.weight < Math.max(own, start.weight / 20))) return node;
    node = heaviest;
  }
}

export interface CallTree {
  answer: Tree;
  view: Direction;
  root: TreeNode;
  /** Fetches the branch below a node, once. */
  complete: (node: TreeNode) => void;
}

export function useCallTree(view: Direction): Asked<CallTree> {
  const { source } = useSession();
  const question = { ...useCostQuestion(), view };
  const asked = useAnswer("tree", question);
  const root = useMemo(() => asked.data && rootOf(asked.data), [asked.data]);
  const [, render] = useReducer<number, undefined>((count) => count + 1, 0);
  const complete = (node: TreeNode): void => {
    if (node.isAsked || asked.isLoading || asked.data?.left_out === 0) return;
    node.isAsked = true;
    void source
      .ask("tree", { ...question, path: pathOf(node) })
      .then(
        (branch) => graft(node, branch),
        (thrown) => (node.problem = Problem.of(thrown)),
      )
      .then(() => render(undefined));
  };
  return { ...asked, data: asked.data && root && { answer: asked.data, view, root, complete } };
}

/** Undefined if there is none, or until its branch has arrived. */
export function nodeAt(tree: CallTree, path: string | undefined): TreeNode | undefined {
  let node = tree.root;
  for (const key of numbersIn(path)) {
    const child = node.children.find(({ fn }) => fn.key === key);
    if (!child && node.children.length < node.childCount) tree.complete(node);
    if (!child) return undefined;
    node = child;
  }
  return node === tree.root ? undefined : node;
}

export function select(node: TreeNode, how: "push" | "replace" = "push"): void {
  navigate(node.parent ? { path: pathOf(node), fn: node.fn.key } : { path: undefined, fn: undefined }, how);
}
