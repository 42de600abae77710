// The differential flame graph: this run beside its baselines.
import "./diff.css";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { at } from "../api/common";
import type { Change, Diff } from "../api/diff";
import { navigate, numbersIn, useParameter } from "../state/address";
import { useAnswer, useSession } from "../state/session";
import { NEUTRAL } from "../ui/colors";
import { amount, shortName } from "../ui/format";
import { Answered, Empty } from "../ui/states";
import { metricTitle } from "./costs/question";
import { pathOf, type TreeNode } from "./costs/tree";
import { FlameGraph } from "./flame_graph";

/** Orange and blue, which colour-blind people can tell apart, by hue. */
const [MORE, LESS] = [14, 210];

/** A node's id is its place in the answer's paths. */
function rootOf({ paths, functions }: Diff): TreeNode {
  const nodes: TreeNode[] = [];
  for (const [id, [place, fnPlace, weight]] of paths.entries()) {
    const parent = nodes[place];
    const fn = parent
      ? at(functions, fnPlace)
      : ({ key: 0, name: "all", module: "", kind: "label" } as const);
    const node = {
      id,
      parent,
      depth: (parent?.depth ?? -2) + 1,
      fn,
      weight,
      children: [],
      values: [],
      recursion: 1,
      childCount: 0,
    };
    nodes.push(node);
    parent?.children.push(node);
  }
  return at(nodes, 0);
}

function nodeAt(root: TreeNode, path: string | undefined): TreeNode | undefined {
  return numbersIn(path).reduce<TreeNode | undefined>(
    (node, key) => node?.children.find(({ fn }) => fn.key === key),
    root,
  );
}

/** The strength is the change's share of the larger side. */
const shade = (hue: number, strength: number): string => `hsl(${hue} 80% ${88 - 24 * Math.sqrt(strength)}%)`;

function colorOfChange([before, after, , isReal]: Change): string {
  return isReal
    ? shade(after > before ? MORE : LESS, Math.abs(after - before) / Math.max(before, after))
    : NEUTRAL;
}

function changeText([before, after, margin, isReal]: Change, unit: string): string {
  const sides = `${amount(before, unit)} → ${amount(after, unit)}`;
  if (before === after) return sides;
  const percent = `${after > before ? "+" : "−"}${Math.abs((100 * (after - before)) / before).toFixed(1)}%`;
  const size = before === 0 ? "new" : after === 0 ? "gone" : percent;
  return isReal ? `${sides}, ${size}` : `${sides}, within the noise of ±${amount(margin ?? 0, unit)}`;
}

function Details({ diff, node }: { diff: Diff; node: TreeNode }): JSX.Element {
  const [, , , inclusive, exclusive] = at(diff.paths, node.id);
  return (
    <>
      <strong>{shortName(node.fn)}</strong> <span class="faint">{node.fn.module}</span>
      <div>Inclusive: {changeText(inclusive, diff.unit)}</div>
      {node.parent && <div>Exclusive: {changeText(exclusive, diff.unit)}</div>}
    </>
  );
}

function DiffFlame({ diff }: { diff: Diff }): JSX.Element {
  const root = useMemo(() => rootOf(diff), [diff]);
  const zoomed = nodeAt(root, useParameter("diff_zoom")) ?? root;
  const selected = nodeAt(root, useParameter("diff_path")) ?? root;
  if (root.weight <= 0) return <Empty title="Neither run has any of this metric.">Choose another.</Empty>;
  return (
    <>
      {diff.warnings.map((warning) => (
        <p key={warning} class="diff-note warning" role="alert">
          {warning}
        </p>
      ))}
      <FlameGraph
        label="Differential flame graph"
        root={root}
        zoomed={zoomed}
        selected={selected === root ? undefined : selected}
        select={(node, how) => navigate({ diff_path: pathOf(node) }, how)}
        zoomTo={(node) => navigate({ diff_zoom: pathOf(node) })}
        colorOf={(node) => colorOfChange(at(diff.paths, node.id)[3])}
        tipOf={(node) => <Details diff={diff} node={node} />}
      />
      <section class="diff-note diff-details" aria-label="Change">
        <Details diff={diff} node={selected} />
      </section>
    </>
  );
}

function Key({ color, text }: { color: string; text: string }): JSX.Element {
  return (
    <span>
      <span class="swatch" style={{ background: color }} /> {text}
    </span>
  );
}

export function DiffPanel(): JSX.Element {
  const { run } = useSession();
  const wanted = useParameter("metric");
  const metric = (run.metrics.find(({ name }) => name === wanted) ?? at(run.metrics, 0)).name;
  const isZoomed = useParameter("diff_zoom") !== undefined;
  const asked = useAnswer("diff", { metric });
  const [first, ...others] = run.baselines;
  return (
    <>
      <div class="toolbar">
        <select
          aria-label="Metric"
          value={metric}
          onChange={({ currentTarget }) =>
            navigate({ metric: currentTarget.value, diff_zoom: undefined, diff_path: undefined })
          }
        >
          {run.metrics.map(({ name }) => (
            <option key={name} value={name}>
              {metricTitle(name)}
            </option>
          ))}
        </select>
        <span class="cut">
          The whole run, against {others.length > 0 ? `the mean of ${others.length + 1} runs` : first}
        </span>
        <span class="grow" />
        <Key color={shade(MORE, 1)} text="more" />
        <Key color={shade(LESS, 1)} text="less" />
        <Key color={NEUTRAL} text="within noise" />
        <span class="faint">Widths are the larger of before and after.</span>
        {isZoomed && <button onClick={() => navigate({ diff_zoom: undefined })}>Zoom out</button>}
      </div>
      <Answered asked={asked}>{(diff) => <DiffFlame diff={diff} />}</Answered>
    </>
  );
}
