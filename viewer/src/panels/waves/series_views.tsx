// Wave states, occupancy and counters over time.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Series } from "../../api/waves";
import { navigate, useParameter } from "../../state/address";
import { useAnswer, useSession } from "../../state/session";
import { colorOf } from "../../ui/colors";
import { amount, grouped, sentence } from "../../ui/format";
import { Empty } from "../../ui/states";
import { type Choice, cyclesOf } from "./choice";
import { Legend, pipeColor, STATE_COLORS } from "./colors";
import { CyclePlot, PlotBar, type PlotRow } from "./cycle_plot";
import { countUntil } from "./intervals";

type Colored = [series: Series, color: string][];

/** Null where it has no value. */
function meanOf({ times, values }: Series, first: number, end: number): number | null {
  let [sum, length] = [0, 0];
  for (let next = countUntil(times, first, Number), from = first; from < end; next++) {
    const until = Math.min(times[next] ?? end, end);
    const value = next === 0 ? 0 : values[next - 1];
    if (typeof value === "number") [sum, length] = [sum + value * (until - from), length + until - from];
    from = until;
  }
  return length > 0 ? sum / length : null;
}

function mostOf(all: Series[]): number {
  const sumAt = (time: number): number =>
    all.reduce((sum, series) => sum + (meanOf(series, time, time + 1) ?? 0), 0);
  return all.reduce((most, { times }) => times.reduce((more, time) => Math.max(more, sumAt(time)), most), 0);
}

function stackedRow(label: string, height: number, all: Colored): PlotRow {
  const unit = all[0]?.[0].unit ?? "";
  const most = mostOf(all.map(([series]) => series));
  const pixels = (height - 7) / (most || 1);
  return {
    label,
    detail: `up to ${amount(most, unit)}`,
    height,
    paint(context, { first, end, width }) {
      const step = (end - first) / width;
      const tops = new Float32Array(Math.ceil(width)).fill(height - 1);
      for (const [series, color] of all) {
        context.fillStyle = color;
        tops.forEach((top, x) => {
          const rise = pixels * (meanOf(series, first + x * step, first + (x + 1) * step) ?? 0);
          context.fillRect(x, top - rise, 1, rise);
          tops[x] = top - rise;
        });
      }
    },
    targetAt: (cycle, _, slack) => ({
      tip: (
        <>
          <strong>Cycle {grouped(cycle)}</strong>
          {all.map(([series]) => {
            const mean = meanOf(series, cycle, cycle + slack);
            return (
              <div key={series.name}>
                {series.name}: {mean === null ? "no value" : amount(mean, unit)}
              </div>
            );
          })}
        </>
      ),
    }),
  };
}

export function StatesView({ choice }: { choice: Choice }): JSX.Element {
  const { dispatch } = choice;
  const { states, kernels, rows } = useMemo(() => {
    const byState: Colored = dispatch.states.map((series, i) => [series, STATE_COLORS[i] ?? ""]);
    const byKernel: Colored = dispatch.occupancy.map((series) => [series, colorOf(series.name)]);
    const occupancy = stackedRow("Occupancy of all units", 120, byKernel);
    const stacked = stackedRow("Traced waves by state", 150, [...byState.slice(1), ...byState.slice(0, 1)]);
    const each = byState.map((one) => stackedRow(one[0].name, 56, [one]));
    return {
      states: byState,
      kernels: byKernel,
      rows: dispatch.lines.length > 0 ? [occupancy, stacked, ...each] : [occupancy],
    };
  }, [dispatch]);
  return (
    <>
      <PlotBar>
        <Legend title="Kernels" items={kernels.map(([{ name }, color]) => [name, color])} />
        <Legend title="States" items={states.map(([{ name }, color]) => [name, color])} />
      </PlotBar>
      <CyclePlot
        label="Occupancy and wave states"
        rows={rows}
        whole={dispatch.cycles}
        usual={cyclesOf(choice)}
      />
    </>
  );
}

export function CountersView({ choice }: { choice: Choice }): JSX.Element {
  const { dispatch, counters, cycles } = choice.dispatch;
  const isExported = useSession().source.exportNotes !== undefined;
  const formula = useParameter("formula");
  const { data, problem } = useAnswer(
    "wave_formula",
    formula && !isExported ? { dispatch, formula } : undefined,
  );
  const rows = useMemo(() => {
    const colorFor = ({ name, unit }: Series): string =>
      unit === "%" ? pipeColor(name.replace("_percent", "")) : colorOf(name);
    return [...(data ? [data] : []), ...counters].map((each) =>
      stackedRow(each.name, 56, [[each, colorFor(each)]]),
    );
  }, [counters, data]);
  if (counters.length === 0)
    return (
      <Empty title="The trace has no counters.">
        rocprofv3 adds them with --att-perfcounters or --att-activity.
      </Empty>
    );
  return (
    <>
      <PlotBar>
        <input
          class="wave-formula"
          aria-label="Formula"
          placeholder={isExported ? "Formulas need 'wavelens view'" : "A formula of counters, such as A / B"}
          disabled={isExported}
          spellcheck={false}
          defaultValue={formula}
          key={formula}
          onChange={(event) => navigate({ formula: event.currentTarget.value.trim() })}
        />
        {problem ? (
          <span class="warning" role="alert">
            {sentence(problem.message)} {problem.remedy}
          </span>
        ) : (
          <span class="faint">Counts are per period, as the mean over compute units.</span>
        )}
      </PlotBar>
      <CyclePlot label="Counters" rows={rows} whole={cycles} usual={cyclesOf(choice)} />
    </>
  );
}
