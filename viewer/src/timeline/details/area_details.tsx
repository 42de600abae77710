import type { JSX } from "preact";
import type { Scope } from "../../api/common";
import { NotExported } from "../../api/source";
import type { Totals } from "../../api/timeline";
import { navigate } from "../../state/address";
import { idsIn } from "../../state/selection";
import { useAnswer, useSession } from "../../state/session";
import { goTo } from "../../ui/call_path";
import { amount, duration, grouped, plural } from "../../ui/format";
import { Answered, Empty } from "../../ui/states";
import { selectArea } from "../area";
import { Facts, Heading, Part, tableOf } from "./parts";

const VIEWS = { flame: "Flame graph", "top-down": "Top-down", "bottom-up": "Bottom-up", flat: "Flat" };

function SpanTotals({ spans, left_out }: Totals): JSX.Element {
  const { run } = useSession();
  const row = ({ category, name, count, total, min, max }: Totals["spans"][number]): JSX.Element => {
    const table = tableOf(run, category);
    return (
      <tr key={`${category} ${name}`}>
        <td class="name">
          <button
            class="link"
            title={name}
            onClick={() => (table ? goTo(table, { row: name }) : navigate({ q: name }))}
          >
            {name}
          </button>
        </td>
        <td class="faint">{category}</td>
        <td class="number">{grouped(count)}</td>
        {[total, total / count, min, max].map((time) => (
          <td class="number">{duration(time)}</td>
        ))}
      </tr>
    );
  };
  return (
    <div class="details-part wide">
      <table class="span-totals" aria-label="Spans">
        <thead>
          <tr>
            <th>Spans that start in it</th>
            <th>Category</th>
            {["Count", "Total", "Mean", "Shortest", "Longest"].map((title) => (
              <th class="number">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>{spans.map(row)}</tbody>
      </table>
      {left_out > 0 && <div class="faint">And {plural(left_out, "lighter name")}.</div>}
    </div>
  );
}

function AreaTotals(totals: Totals): JSX.Element {
  const metrics = totals.metrics.filter(({ value }) => value !== 0);
  if (metrics.length === 0 && totals.spans.length === 0)
    return <Empty title="Nothing starts in the selection.">Select more time or more tracks.</Empty>;
  const link = (name: string, text: string): JSX.Element => (
    <button class="link action" title="Its flame graph" onClick={() => goTo("flame", { metric: name })}>
      {text}
    </button>
  );
  return (
    <div class="details-parts">
      {metrics.length > 0 && (
        <Part title="Totals">
          <Facts facts={metrics.map(({ name, unit, value }) => [name, link(name, amount(value, unit))])} />
        </Part>
      )}
      {totals.spans.length > 0 && <SpanTotals {...totals} />}
    </div>
  );
}

export function AreaPane({ scope, onZoom }: { scope: Scope; onZoom: () => void }): JSX.Element {
  const { run, layout } = useSession();
  const asked = useAnswer("totals", scope);
  const { from, to, tracks } = scope;
  const hasTime = from !== undefined || to !== undefined;
  const time = hasTime ? duration((to ?? layout.end) - (from ?? layout.start)) : "The whole run";
  const where = tracks ? plural(idsIn(tracks, run.tracks.length).size, "track") : "all tracks";
  // A selection of GPU queues alone has no CPU time to show.
  const metrics = asked.data?.metrics.filter(({ value }) => value !== 0).map(({ name }) => name) ?? [];
  const patch =
    metrics.includes("gpu_time") && !metrics.includes(run.metrics[0]?.name ?? "")
      ? { metric: "gpu_time" }
      : {};
  return (
    <>
      <Heading title={`${time} on ${where}`} onClose={() => selectArea({})}>
        {hasTime && (
          <button title="Zoom to it (Z)" onClick={onZoom}>
            Zoom to it
          </button>
        )}
        {Object.entries(VIEWS).map(([view, title]) => (
          <button key={view} onClick={() => goTo(view, patch)}>
            {title}
          </button>
        ))}
      </Heading>
      {asked.problem instanceof NotExported ? (
        <Empty title="Totals of a selection need 'wavelens view'.">
          This file has them only for the whole run.
        </Empty>
      ) : (
        <Answered asked={asked}>{(totals) => <AreaTotals {...totals} />}</Answered>
      )}
    </>
  );
}
