// Cycles by kernel, source line, inlined line, kind of instruction and instruction.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { LineCosts } from "../../api/waves";
import { navigate, numbersIn, useParameter } from "../../state/address";
import type { Point } from "../../timeline/pointer";
import { goTo } from "../../ui/call_path";
import { fitted } from "../../ui/canvas";
import { colorOf, INK, NEUTRAL } from "../../ui/colors";
import { grouped, share } from "../../ui/format";
import type { Size } from "../../ui/hooks";
import { Answered, Empty } from "../../ui/states";
import { Picture, type Target } from "../ranks/picture";
import { addressText, type Choice, sourceText, useLineCosts } from "./choice";

const ROW = 26;
const MEASURES = ["hits", "latency", "stall", "idle"];

interface Box {
  name: string;
  weight: number;
  children: Map<string, Box>;
  /** Only of an instruction. */
  line?: number;
}

interface Placed {
  box: Box;
  /** The places of the children that lead to it. */
  path: number[];
  /** Shares of the width. */
  left: number;
  width: number;
}

function treeOf({ lines }: Choice, { costs }: LineCosts, measure: number): Box {
  const root: Box = { name: "All", weight: 0, children: new Map() };
  for (const [id, ...values] of costs) {
    const [, address = -1, text = "", kernel = "", sources = []] = lines.get(id) ?? [];
    const weight = values[measure] ?? 0;
    if (weight === 0) continue;
    let box = root;
    root.weight += weight;
    const kind = text.split(" ")[0] ?? "";
    for (const name of [
      kernel,
      ...sources.map(sourceText).reverse(),
      kind,
      `${text} at ${addressText(address)}`,
    ]) {
      const child = box.children.get(name) ?? { name, weight: 0, children: new Map<string, Box>() };
      box.children.set(name, child);
      (box = child).weight += weight;
    }
    box.line = id;
  }
  return root;
}

/** On the way to the zoomed box, each fills the width. */
function layOut(root: Box, zoom: number[]): Placed[][] {
  const rows: Placed[][] = [];
  for (let row: Placed[] = [{ box: root, path: [], left: 0, width: 1 }]; row.length > 0;) {
    rows.push(row);
    row = row.flatMap(({ box, path, left, width }) => {
      let end = left;
      const children = [...box.children.values()]
        .sort((a, b) => b.weight - a.weight)
        .map((child, i) => {
          const own = (width * child.weight) / box.weight;
          return { box: child, path: [...path, i], left: (end += own) - own, width: own };
        });
      const zoomed = children[zoom[path.length] ?? -1];
      return zoomed ? [{ ...zoomed, left: 0, width: 1 }] : children;
    });
  }
  return rows;
}

function paint(context: CanvasRenderingContext2D, size: Size, rows: Placed[][]): void {
  rows.forEach((row, depth) => {
    for (const { box, left, width } of row) {
      const [x, pixels] = [left * size.width, width * size.width];
      context.fillStyle = depth === 0 ? NEUTRAL : colorOf(box.name.split(" ")[0] ?? "");
      context.fillRect(x, depth * ROW, pixels > 2 ? pixels - 1 : pixels, ROW - 1);
      context.fillStyle = INK;
      if (pixels > 24) context.fillText(fitted(context, box.name, pixels - 8), x + 4, (depth + 0.5) * ROW);
    }
  });
}

function Flame({
  choice,
  costs,
  measure,
}: {
  choice: Choice;
  costs: LineCosts;
  measure: string;
}): JSX.Element {
  const root = useMemo(() => treeOf(choice, costs, MEASURES.indexOf(measure)), [choice, costs, measure]);
  const rows = layOut(root, numbersIn(useParameter("box")));
  if (root.weight === 0) return <Empty title={`There is no ${measure} here.`} />;
  const targetAt = ({ x, y }: Point, size: Size): Target | undefined => {
    const found = rows[Math.floor(y / ROW)]?.find(
      ({ left, width }) => x / size.width >= left && x / size.width < left + width,
    );
    if (!found) return undefined;
    const { name, weight, line } = found.box;
    return {
      choose: () =>
        line === undefined ? navigate({ box: found.path.join(",") }) : goTo("waves", { row: line }),
      tip: (
        <>
          <strong>{name}</strong>
          <div>
            {grouped(weight)} ({share(weight, root.weight)})
          </div>
          <div class="faint">{line === undefined ? "Click to zoom." : "Click to see it in the code."}</div>
        </>
      ),
    };
  };
  return (
    <div class="scrolls wave-flame">
      <Picture
        label="Flame graph of source and instructions"
        height={rows.length * ROW}
        paint={(context, size) => paint(context, size, rows)}
        targetAt={targetAt}
      />
    </div>
  );
}

export function FlameView({ choice }: { choice: Choice }): JSX.Element {
  const chosen = useParameter("measure");
  const measure = MEASURES.find((name) => name === chosen) ?? "latency";
  const isZoomed = useParameter("box") !== undefined;
  return (
    <>
      <div class="toolbar">
        {MEASURES.map((name) => (
          <button
            key={name}
            aria-pressed={name === measure}
            onClick={() => navigate({ measure: name, box: undefined })}
          >
            {name}
          </button>
        ))}
        <span class="grow" />
        {isZoomed && <button onClick={() => navigate({ box: undefined })}>Zoom out</button>}
      </div>
      <Answered asked={useLineCosts(choice)}>
        {(costs) => <Flame choice={choice} costs={costs} measure={measure} />}
      </Answered>
    </>
  );
}
