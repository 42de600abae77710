// A tree drawn as a flame graph, with its scrolling, keys and pointer.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSearch } from "../state/search";
import { useStore } from "../state/store";
import { theme } from "../state/theme";
import { freshContext } from "../ui/canvas";
import { useKeys, useSize } from "../ui/hooks";
import { Tooltip } from "../ui/tooltip";
import type { TreeNode } from "./costs/tree";
import { FLAME_ROW, layOut, paintFlame } from "./flame_layout";

interface Props {
  label: string;
  root: TreeNode;
  zoomed: TreeNode;
  selected?: TreeNode;
  select: (node: TreeNode, how?: "push" | "replace") => void;
  zoomTo: (node: TreeNode) => void;
  colorOf: (node: TreeNode) => string;
  tipOf: (node: TreeNode) => ComponentChildren;
}

function useFlameKeys({ zoomed, selected, select, zoomTo }: Props): void {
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

export function FlameGraph(props: Props): JSX.Element {
  const { label, root, zoomed, selected, select, zoomTo, colorOf, tipOf } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(scroller);
  const [top, setTop] = useState(0);
  const [pointer, setPointer] = useState<PointerEvent>();
  const search = useSearch();
  useStore(theme);
  useFlameKeys(props);
  const rows = layOut(root, zoomed, size.width);
  const selectedRow = rows.findIndex((row) => row.some(({ node }) => node === selected));
  useLayoutEffect(() => {
    if (canvas.current)
      paintFlame(freshContext(canvas.current, size), rows, {
        top,
        height: size.height,
        search,
        selected,
        colorOf,
      });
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
            aria-label={label}
            onPointerMove={setPointer}
            onPointerLeave={() => setPointer(undefined)}
            onClick={(event) => event.detail < 2 && select(nodeUnder(event) ?? root)}
            onDblClick={() => zoomTo(selected ?? root)}
          />
        </div>
      </div>
      {hovered && (
        <Tooltip x={pointer.clientX} y={pointer.clientY}>
          {tipOf(hovered)}
          <div class="faint">Double-click to zoom.</div>
        </Tooltip>
      )}
    </>
  );
}
