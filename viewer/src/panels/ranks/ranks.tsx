import type { JSX } from "preact";
import type { RankPictures, Table, TableList } from "../../api/profile";
import { useScope } from "../../state/selection";
import { useAnswer } from "../../state/session";
import { goTo } from "../../ui/call_path";
import { Card } from "../../ui/card";
import { bytes, grouped } from "../../ui/format";
import { Answered } from "../../ui/states";
import { Value } from "../costs/columns";
import { cellText, valueIn } from "../table_cells";
import { Matrix } from "./matrix";
import { WaitBars } from "./waits";

const MOST_ROWS = 8;

function sizeText(size: number): string {
  if (size < 2) return bytes(size);
  const [least, step] = [2 ** (size - 1), Math.min(Math.floor((size - 1) / 10), 4)];
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][step] ?? "";
  return `${grouped(least / 1024 ** step)} to under ${grouped((2 * least) / 1024 ** step)} ${unit}`;
}

function Sizes({ sizes }: { sizes: RankPictures["sizes"] }): JSX.Element {
  const total = sizes.reduce((sum, [, , messages]) => sum + messages, 0);
  return (
    <ol class="ranking">
      {sizes.map(([size, volume, messages]) => (
        <li key={size}>
          <Value value={messages} unit="count" total={total} />
          <span>{sizeText(size)}</span>
          <span class="faint cut">{bytes(volume)} in all</span>
        </li>
      ))}
    </ol>
  );
}

/** The first rows of one of the table's lists, each a way into the whole. */
function Excerpt({ table, list }: { table: Table; list: TableList }): JSX.Element {
  const pathAt = list.columns.findIndex(({ name }) => name === "path");
  const caused = list.rows.map((row) => valueIn(list, row, "caused"));
  const total = caused.reduce((sum: number, value) => sum + Number(value), 0);
  return (
    <Card title={list.title}>
      <ol class="ranking">
        {list.rows.slice(0, MOST_ROWS).map((row, i) => (
          <li key={i}>
            {caused[i] === null ? (
              <span class="cut">{valueIn(list, row, "call")}</span>
            ) : (
              <Value value={Number(caused[i])} unit="ns" total={total} />
            )}
            <button
              class="link cut"
              title={cellText(row.cells[pathAt])}
              onClick={() => goTo("tables/ranks", { row: `${table.lists.indexOf(list)}:${i}` })}
            >
              {cellText(row.cells[pathAt]).split(" → ").slice(-2).join(" → ")}
            </button>
            <span class="faint cut">
              {Number(valueIn(list, row, "rank_percent") ?? 100) > 50
                ? `rank ${valueIn(list, row, "rank")}`
                : "several ranks"}
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Cards({ table, pictures }: { table: Table; pictures: RankPictures }): JSX.Element {
  const hasWaits = pictures.waits.some(([, waited, caused]) => waited + caused > 0);
  return (
    <div class="scrolls cards">
      <Card title="Who waited for whom">
        <dl class="facts">
          {table.fields.flatMap(([title, value]) =>
            value === null ? [] : [<dt>{title}</dt>, <dd>{cellText(value)}</dd>],
          )}
        </dl>
        {hasWaits ? (
          <WaitBars waits={pictures.waits} />
        ) : (
          <p class="faint">No rank waited for another here.</p>
        )}
      </Card>
      <Card title="Who sent to whom">
        {pictures.cells.length > 0 ? (
          <Matrix data={pictures} />
        ) : (
          <span class="faint">No message was sent here. A collective has no one receiver.</span>
        )}
      </Card>
      {table.lists.map(
        (list) =>
          list.name !== "rows" &&
          list.rows.length > 0 && <Excerpt key={list.name} table={table} list={list} />,
      )}
      {pictures.sizes.length > 0 && (
        <Card title="Messages by size">
          <Sizes sizes={pictures.sizes} />
        </Card>
      )}
    </div>
  );
}

export function RanksPanel(): JSX.Element {
  const scope = useScope();
  const table = useAnswer("table", { ...scope, view: "ranks" });
  const pictures = useAnswer("ranks", scope);
  return (
    <Answered asked={pictures}>
      {(data) => <Answered asked={table}>{(sheet) => <Cards table={sheet} pictures={data} />}</Answered>}
    </Answered>
  );
}
