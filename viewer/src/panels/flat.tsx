import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Flat } from "../api/profile";
import { navigate, useNumber, useParameter } from "../state/address";
import { functionMatches, useSearch } from "../state/search";
import { useAnswer } from "../state/session";
import { goTo } from "../ui/call_path";
import { plural } from "../ui/format";
import { Grid, sorted } from "../ui/grid";
import { Answered, Empty } from "../ui/states";
import { type Costed, costedRows, functionColumns, valueColumns } from "./costs/columns";
import { FunctionPane } from "./costs/function_pane";
import { useCostQuestion } from "./costs/question";
import { CostToolbar, NoCosts } from "./costs/toolbar";

export function FunctionGrid({
  flat,
  selectedKey,
  isNarrow,
}: {
  flat: Flat;
  selectedKey?: number;
  isNarrow?: boolean;
}): JSX.Element {
  const search = useSearch();
  const sort = useParameter("sort");
  const all = useMemo(() => costedRows(flat.rows, flat), [flat]);
  const columns = [
    ...valueColumns<Costed>(flat, "exclusive"),
    ...functionColumns().slice(0, isNarrow ? 1 : 2),
  ];
  const rows = sorted(
    all.filter(({ fn }) => functionMatches(search, fn)),
    columns,
    sort,
  );
  if (rows.length === 0) return <Empty title="No function matches the search." />;
  return (
    <Grid
      label="Functions"
      columns={columns}
      rows={rows}
      usualSort={flat.is_formula ? undefined : "-exclusive"}
      selected={rows.find(({ fn }) => fn.key === selectedKey)}
      onSelect={({ fn }, how) => navigate({ fn: fn.key }, how)}
      onOpen={({ fn }) => goTo("source", { fn: fn.key })}
      hasKeys
    />
  );
}

export function FlatPanel(): JSX.Element {
  const asked = useAnswer("flat", useCostQuestion());
  const key = useNumber("fn");
  const selected = asked.data?.functions.find((fn) => fn.key === key);
  const leftOut = asked.data?.left_out ?? 0;
  return (
    <>
      <CostToolbar measured={asked.data} csv="flat">
        {leftOut > 0 && <span class="faint">The CSV has {plural(leftOut, "lighter function")} more.</span>}
      </CostToolbar>
      <Answered asked={asked}>
        {(flat) => (flat.rows.length === 0 ? <NoCosts /> : <FunctionGrid flat={flat} selectedKey={key} />)}
      </Answered>
      {selected && <FunctionPane fn={selected} />}
    </>
  );
}
