import type { JSX } from "preact";
import { navigate, useParameter } from "../state/address";
import { functionColor } from "../ui/colors";
import { shortName } from "../ui/format";
import { Answered } from "../ui/states";
import { valueText } from "./costs/columns";
import { Matched, useSelectedNode } from "./costs/finding";
import { FunctionPane } from "./costs/function_pane";
import { CostToolbar, NoCosts } from "./costs/toolbar";
import { type CallTree, nodeAt, pathOf, select, type TreeNode, useCallTree } from "./costs/tree";
import { FlameGraph } from "./flame_graph";
import { HotPathButton } from "./tree_panel";

const zoomTo = (node: TreeNode): void => navigate({ zoom: pathOf(node) });

function FrameTip({ tree, node }: { tree: CallTree; node: TreeNode }): JSX.Element {
  return (
    <>
      <strong>{shortName(node.fn)}</strong>{" "}
      <span class="faint">
        {node.fn.module}
        {node.fn.kind === "inline" && ", inlined"}
      </span>
      <div>Inclusive: {valueText(tree.answer, node.values, 0)}</div>
      {node.parent && <div>Exclusive: {valueText(tree.answer, node.values, 1)}</div>}
    </>
  );
}

function Flame({ tree }: { tree: CallTree }): JSX.Element {
  const selected = useSelectedNode(tree);
  const zoomed = nodeAt(tree, useParameter("zoom")) ?? tree.root;
  tree.complete(zoomed);
  return (
    <>
      <FlameGraph
        label="Flame graph"
        root={tree.root}
        zoomed={zoomed}
        selected={selected}
        select={select}
        zoomTo={zoomTo}
        colorOf={({ fn }) => functionColor(fn)}
        tipOf={(node) => <FrameTip tree={tree} node={node} />}
      />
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
