import { fitted } from "../ui/canvas";
import { cssColor, INK } from "../ui/colors";
import { shortName } from "../ui/format";
import { functionMatches } from "../state/search";
import { lineageOf, type TreeNode } from "./costs/tree";

export const FLAME_ROW = 19;
const NARROWEST = 0.4;
/** Callers of the zoomed frame that stay above it. */
const MOST_CALLERS = 2;

export interface FlameBox {
  node: TreeNode;
  x: number;
  width: number;
  isAbove?: boolean;
}

/** Rows from the root down, each from left to right. */
export function layOut(root: TreeNode, zoomed: TreeNode, width: number): FlameBox[][] {
  const above = zoomed === root ? [] : [root, ...lineageOf(zoomed).slice(-MOST_CALLERS - 1, -1)];
  const rows: FlameBox[][] = above.map((node) => [{ node, x: 0, width, isAbove: true }]);
  const scale = width / zoomed.weight;
  for (let row = [{ node: zoomed, x: 0, width }]; row.length > 0;) {
    rows.push(row);
    row = row.flatMap(({ node, x }) => {
      let end = x;
      const boxes = node.children.map((child) => ({
        node: child,
        width: child.weight * scale,
        x: (end += child.weight * scale) - child.weight * scale,
      }));
      return boxes.filter((box) => box.width >= NARROWEST);
    });
  }
  return rows;
}

export interface FlameLook {
  top: number;
  height: number;
  search: string;
  selected?: TreeNode;
  colorOf: (node: TreeNode) => string;
}

export function paintFlame(context: CanvasRenderingContext2D, rows: FlameBox[][], look: FlameLook): void {
  const [text, pale] = [cssColor("--text"), cssColor("--hover")];
  const first = Math.floor(look.top / FLAME_ROW);
  rows.slice(first, first + Math.ceil(look.height / FLAME_ROW) + 1).forEach((row, i) => {
    const y = (first + i) * FLAME_ROW - look.top;
    for (const { node, x, width, isAbove } of row) {
      const isPale = isAbove ?? (look.search !== "" && !functionMatches(look.search, node.fn));
      context.fillStyle = isPale ? pale : look.colorOf(node);
      context.fillRect(x, y, width > 2 ? width - 1 : width, FLAME_ROW - 1);
      context.fillStyle = context.strokeStyle = isPale ? text : INK;
      if (width > 24)
        context.fillText(fitted(context, shortName(node.fn), width - 8), x + 4, y + FLAME_ROW / 2);
      if (node !== look.selected) continue;
      context.lineWidth = 2;
      context.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), FLAME_ROW - 3);
    }
  });
}
