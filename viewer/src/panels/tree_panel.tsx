import type { JSX } from "preact";
import { useReducer, useRef } from "preact/hooks";
import type { Direction } from "../api/profile";
import { NotExported } from "../api/source";
import { useParameter } from "../state/address";
import { functionMatches, useSearch } from "../state/search";
import { goTo } from "../ui/call_path";
import { grouped } from "../ui/format";
import { type Column, Grid, sorted } from "../ui/grid";
import { useKeys } from "../ui/hooks";
import { Answered } from "../ui/states";
import { functionColumns, FunctionName, valueColumns } from "./costs/columns";
import { Matched, useSelectedNode } from "./costs/finding";
import { FunctionPane } from "./costs/function_pane";
import { CostToolbar, NoCosts } from "./costs/toolbar";
import {
  type CallTree,
  descendants,
  hotEnd,
  lineageOf,
  nodeAt,
  pathOf,
  select,
  type TreeNode,
  useCallTree,
} from "./costs/tree";

const INDENT = 14;
const WIDEST_INDENT = 420;

interface Openness {
  has: (node: TreeNode) => boolean;
  set: (node: TreeNode, isOpen: boolean) => void;
}

/** The way to a row opens when it is selected. With none, a top-down tree opens along its hot path. */
function useOpenness(tree: CallTree, selected: TreeNode | undefined): Openness {
  const { current } = useRef({ ids: new Set<number>(), revealed: 0 });
  const [, render] = useReducer<number, undefined>((count) => count + 1, 0);
  const shown = selected ?? (tree.view === "top-down" ? hotEnd(tree, tree.root) : tree.root);
  if (current.revealed !== shown.id) {
    current.revealed = shown.id;
    for (const { id } of lineageOf(shown.parent ?? shown)) current.ids.add(id);
  }
  return {
    has: (node) => !node.parent || current.ids.has(node.id),
    set: (node, isOpen) => {
      if (isOpen) current.ids.add(node.id);
      else current.ids.delete(node.id);
      render(undefined);
    },
  };
}

/** Stacks are hundreds deep, so indentation counts from the shallowest row in sight, and shrinks to fit. */
function indentOf(node: TreeNode, inSight: TreeNode[]): number {
  const depths = inSight.map(({ depth }) => depth);
  const shallowest = Math.min(...depths);
  return (node.depth - shallowest) * Math.min(INDENT, WIDEST_INDENT / (Math.max(...depths) - shallowest + 1));
}

function Branch({ node, indent, open }: { node: TreeNode; indent: number; open: Openness }): JSX.Element {
  const isOpen = open.has(node);
  const missing = node.childCount - node.children.length;
  return (
    <span class="branch" style={{ paddingLeft: `${indent}px` }}>
      <button
        class="link twisty"
        tabIndex={-1}
        aria-label={isOpen ? "Close" : "Open"}
        disabled={node.childCount === 0}
        onDblClick={(event) => event.stopPropagation()}
        onClick={(event) => {
          event.stopPropagation();
          open.set(node, !isOpen);
        }}
      />
      <FunctionName fn={node.fn} recursion={node.recursion} />
      {isOpen && missing > 0 && node.problem && (
        <span class="tag">
          {grouped(missing)} more below it{" "}
          {node.problem instanceof NotExported ? "not in this file" : `not loaded: ${node.problem.message}`}
        </span>
      )}
    </span>
  );
}

function TreeGrid({ tree }: { tree: CallTree }): JSX.Element {
  const { view } = tree;
  const search = useSearch();
  const sort = useParameter("sort");
  const selected = useSelectedNode(tree);
  const open = useOpenness(tree, selected);
  const main = view === "top-down" ? "inclusive" : "exclusive";
  const [name, module] = functionColumns<TreeNode>(
    view === "top-down" ? "Function, and its callees" : "Function, and its callers",
  );
  const columns: Column<TreeNode>[] = [
    ...valueColumns<TreeNode>(tree.answer, main),
    { ...name, cell: (node, inSight) => <Branch node={node} indent={indentOf(node, inSight)} open={open} /> },
    module,
  ];
  const rows = descendants(tree.root, (node) => {
    if (!open.has(node)) return [];
    if (node.children.length < node.childCount) tree.complete(node);
    return sorted(node.children, columns, sort);
  });
  useKeys({
    ArrowRight:
      selected &&
      (() =>
        open.has(selected) && selected.childCount > 0
          ? select(rows[rows.indexOf(selected) + 1] ?? selected, "replace")
          : open.set(selected, true)),
    ArrowLeft:
      selected &&
      (() =>
        open.has(selected) && selected.childCount > 0
          ? open.set(selected, false)
          : selected.depth > 0 && selected.parent && select(selected.parent, "replace")),
  });
  return (
    <>
      <Grid
        label={view}
        columns={columns}
        rows={rows}
        usualSort={tree.answer.is_formula ? undefined : `-${main}`}
        selected={selected}
        onSelect={select}
        onOpen={({ fn }) => goTo("source", { fn: fn.key })}
        hasKeys
        rowAttributes={(node) => ({
          "aria-level": node.depth + 1,
          "aria-expanded": node.childCount === 0 ? undefined : open.has(node),
          class: search && functionMatches(search, node.fn) ? "match" : undefined,
        })}
      />
      {selected && <FunctionPane fn={selected.fn} row={{ view, path: pathOf(selected) }} />}
    </>
  );
}

export function HotPathButton({ tree }: { tree?: CallTree }): JSX.Element {
  const path = useParameter("path");
  const follow = tree && ((): void => select(hotEnd(tree, nodeAt(tree, path) ?? tree.root)));
  useKeys({ h: follow });
  return (
    <button title="From the selected row, follow the heaviest (H)" disabled={!follow} onClick={follow}>
      Hot path
    </button>
  );
}

export function TreePanel({ view }: { view: Direction }): JSX.Element {
  const asked = useCallTree(view);
  return (
    <>
      <CostToolbar measured={asked.data?.answer} csv={view}>
        {asked.data && <Matched tree={asked.data} />}
        <HotPathButton tree={asked.data} />
      </CostToolbar>
      <Answered asked={asked}>
        {(tree) => (tree.root.children.length === 0 ? <NoCosts /> : <TreeGrid tree={tree} />)}
      </Answered>
    </>
  );
}
