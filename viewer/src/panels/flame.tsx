import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { navigate, useParameter } from "../state/address";
import { useSearch } from "../state/search";
import { useStore } from "../state/store";
import { theme } from "../state/theme";
import { freshContext } from "../ui/canvas";
import { shortName } from "../ui/format";
import { useKeys, useSize } from "../ui/hooks";
import { Answered } from "../ui/states";
import { Tooltip } from "../ui/tooltip";
import { valueText } from "./costs/columns";
import { Matched, useSelectedNode } from "./costs/finding";
import { FunctionPane } from "./costs/function_pane";
import { CostToolbar, NoCosts } from "./costs/toolbar";
import { type CallTree, nodeAt, pathOf, select, type TreeNode, useCallTree } from "./costs/tree";
import { FLAME_ROW, layOut, paintFlame } from "./flame_layout";
import { HotPathButton } from "./tree_panel";

const zoomTo = (node: TreeNode): void => navigate({ zoom: pathOf(node) });

function useFlameKeys(zoomed: TreeNode, selected: TreeNode | undefined): void {
  const move = (to: (from: TreeNode) => TreeNode | undefined) => (): void => {
    const next = selected ? to(selected) : zoomed.children[0];
    if (next?.parent) select(next, selected ? "replace" : "push");
  };
  const sibling = (by: number) => (node: TreeNode) =>
    node.parent?.children[node.parent.children.indexOf(node) + by];
  useKeys({
    ArrowDown: move((node) => node.children[0]),
    ArrowUp: move((node) => node.parent),
    ArrowLeft: move(sibling(-1)),
    ArrowRight: move(sibling(1)),
    Enter: selected && (() => zoomTo(selected)),
  });
}

function FrameTooltip({
  tree,
  node,
  pointer,
}: {
  tree: CallTree;
  node: TreeNode;
  pointer: PointerEvent;
}): JSX.Element {
  return (
    <Tooltip x={pointer.clientX} y={pointer.clientY}>
      <strong>{shortName(node.fn)}</strong>{" "}
      <span class="faint">
        {node.fn.module}
        {node.fn.kind === "inline" && ", inlined"}
      </span>
      <div>Inclusive: {valueText(tree.answer, node.values, 0)}</div>
      {node.parent && <div>Exclusive: {valueText(tree.answer, node.values, 1)}</div>}
      <div class="faint">Double-click to zoom.</div>
    </Tooltip>
  );
}

function Flame({ tree }: { tree: CallTree }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(scroller);
  const [top, setTop] = useState(0);
  const [pointer, setPointer] = useState<PointerEvent>();
  const search = useSearch();
  const selected = useSelectedNode(tree);
  const zoomed = nodeAt(tree, useParameter("zoom")) ?? tree.root;
  tree.complete(zoomed);
  useStore(theme);
  useFlameKeys(zoomed, selected);
  const rows = layOut(tree.root, zoomed, size.width);
  const selectedRow = rows.findIndex((row) => row.some(({ node }) => node === selected));
  useLayoutEffect(() => {
    if (canvas.current)
      paintFlame(freshContext(canvas.current, size), rows, { top, height: size.height, search, selected });
  });
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [zoomed.id]);
  useLayoutEffect(() => {
    const [element, y] = [scroller.current, selectedRow * FLAME_ROW];
    if (element && y >= 0 && (y < element.scrollTop || y + FLAME_ROW > element.scrollTop + size.height))
      element.scrollTop = y - size.height / 2;
  }, [selectedRow, size.height]);

  const nodeUnder = (event: MouseEvent): TreeNode | undefined => {
    const { left = 0, top: above = 0 } = canvas.current?.getBoundingClientRect() ?? {};
    const x = event.clientX - left;
    return rows[Math.floor((event.clientY - above + top) / FLAME_ROW)]?.find(
      (box) => x >= box.x && x < box.x + box.width,
    )?.node;
  };
  const hovered = pointer && nodeUnder(pointer);
  return (
    <>
      <div ref={scroller} class="flame" onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
        <div style={{ height: `max(${rows.length * FLAME_ROW}px, 100%)` }}>
          <canvas
            ref={canvas}
            aria-label="Flame graph"
            onPointerMove={setPointer}
            onPointerLeave={() => setPointer(undefined)}
            onClick={(event) => event.detail < 2 && select(nodeUnder(event) ?? tree.root)}
            onDblClick={() => zoomTo(selected ?? tree.root)}
          />
        </div>
      </div>
      {hovered && <FrameTooltip tree={tree} node={hovered} pointer={pointer} />}
      {selected && <FunctionPane fn={selected.fn} row={{ view: "top-down", path: pathOf(selected) }} />}
    </>
  );
}

export function FlamePanel(): JSX.Element {
  const asked = useCallTree("top-down");
  const isZoomed = useParameter("zoom") !== undefined;
  return (
    <>
      <CostToolbar measured={asked.data?.answer} csv="top-down">
        {asked.data?.answer.is_formula && <span class="faint">Widths are shares of the operands.</span>}
        {!!asked.data?.answer.left_out && (
          <span class="faint">The thinnest frames are left out until you zoom.</span>
        )}
        {asked.data && <Matched tree={asked.data} />}
        {isZoomed && <button onClick={() => navigate({ zoom: undefined })}>Zoom out</button>}
        <HotPathButton tree={asked.data} />
      </CostToolbar>
      <Answered asked={asked}>
        {(tree) => (tree.root.weight <= 0 ? <NoCosts /> : <Flame tree={tree} />)}
      </Answered>
    </>
  );
}
