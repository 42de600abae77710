import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { FunctionRow, Neighbours } from "../api/profile";
import { navigate, useNumber, useParameter } from "../state/address";
import { useAnswer } from "../state/session";
import { Grid, sorted } from "../ui/grid";
import { Splitter } from "../ui/splitter";
import { Answered, Empty } from "../ui/states";
import {
  type Costed,
  costedRows,
  functionColumns,
  FunctionName,
  valueColumns,
  valueText,
} from "./costs/columns";
import { FunctionPane } from "./costs/function_pane";
import { useCostQuestion } from "./costs/question";
import { CostToolbar, NoCosts } from "./costs/toolbar";
import { FunctionGrid } from "./flat";

function Side({
  title,
  rows,
  neighbours,
  none,
}: {
  title: string;
  rows: FunctionRow[];
  neighbours: Neighbours;
  none: string;
}): JSX.Element {
  const sort = useParameter("sort");
  const columns = [...valueColumns<Costed>(neighbours, "inclusive"), ...functionColumns(title)];
  return (
    <div class="column neighbours">
      {rows.length === 0 ? (
        <div class="state">{none}</div>
      ) : (
        <Grid
          label={title}
          columns={columns}
          rows={sorted(costedRows(rows, neighbours), columns, sort)}
          onSelect={({ fn }) => navigate({ fn: fn.key })}
        />
      )}
    </div>
  );
}

function Butterfly({ neighbours }: { neighbours: Neighbours }): JSX.Element {
  const [self] = costedRows(neighbours.self, neighbours);
  if (!self)
    return (
      <Empty title="The selected function has no cost here.">
        Choose another from the list, or another metric.
      </Empty>
    );
  return (
    <>
      <Side
        title="Called by"
        rows={neighbours.callers}
        neighbours={neighbours}
        none="Its call paths begin with it."
      />
      <div class="middle" role="heading" aria-level={2}>
        <FunctionName fn={self.fn} />
        <span>{valueText(neighbours, self.values, 0)} inclusive</span>
        <span>{valueText(neighbours, self.values, 1)} exclusive</span>
      </div>
      <Side
        title="Calls"
        rows={neighbours.callees}
        neighbours={neighbours}
        none="No cost fell in anything that it calls."
      />
    </>
  );
}

export function CallersPanel(): JSX.Element {
  const question = useCostQuestion();
  const flat = useAnswer("flat", question);
  const key = useNumber("fn") ?? flat.data?.functions[0]?.key;
  const neighbours = useAnswer("neighbours", key === undefined ? undefined : { ...question, fn: key });
  const selected = flat.data?.functions.find((fn) => fn.key === key);
  const [width, setWidth] = useState(Math.round(innerWidth * 0.42));
  return (
    <>
      <CostToolbar measured={flat.data} csv="callers" fn={key} />
      <Answered asked={flat}>
        {(functions) =>
          functions.rows.length === 0 ? (
            <NoCosts />
          ) : (
            <div class="side-by-side">
              <div class="column sidebar" style={{ width: `${width}px` }}>
                <FunctionGrid flat={functions} selectedKey={key} isNarrow />
              </div>
              <Splitter side="left" size={width} onSize={setWidth} />
              <Answered asked={neighbours}>{(data) => <Butterfly neighbours={data} />}</Answered>
            </div>
          )
        }
      </Answered>
      {selected && <FunctionPane fn={selected} />}
    </>
  );
}
