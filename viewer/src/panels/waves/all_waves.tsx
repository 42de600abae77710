// Every wave on every compute unit, in the colour of its kernel.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { at } from "../../api/common";
import type { Wave } from "../../api/waves";
import { groupedBy } from "../../timeline/grouping";
import { colorOf, cssColor } from "../../ui/colors";
import { grouped, plural } from "../../ui/format";
import { type Choice, chooseWave, isTraced, slotName, unitName } from "./choice";
import { Legend } from "./colors";
import { CyclePlot, PlotBar, type PlotRow } from "./cycle_plot";

function unitRow({ dispatch, wave: chosen }: Choice, label: string, waves: Wave[]): PlotRow {
  const slots = [...groupedBy(waves, slotName).values()];
  const pitch = slots.length > 4 ? 3 : 5;
  const colors = dispatch.kernels.map(colorOf);
  return {
    label: waves.some(isTraced) ? `${label}, traced` : label,
    height: Math.max(slots.length * pitch + 4, 18),
    isMarked: chosen !== undefined && waves.includes(chosen),
    paint(context, { x }) {
      const text = cssColor("--text");
      slots.forEach((inSlot, lane) => {
        for (const wave of inSlot) {
          const [, kernel, begin, end] = wave;
          context.fillStyle = wave === chosen ? text : at(colors, kernel);
          context.fillRect(x(begin), 2 + lane * pitch, Math.max(x(end) - x(begin) - 1, 1), pitch - 1);
        }
      });
    },
    targetAt(cycle, y, slack) {
      const wave = slots[Math.floor((y - 2) / pitch)]?.find(
        ([, , begin, end]) => cycle >= begin - slack && cycle <= end + slack,
      );
      if (!wave) return undefined;
      const [number, kernel, begin, end] = wave;
      return {
        choose: isTraced(wave) ? () => chooseWave(number, { view: "waves/slots" }) : undefined,
        tip: (
          <>
            <strong>{dispatch.kernels[kernel]}</strong>
            <div>
              Wave {number}, in {label} {slotName(wave)}
            </div>
            <div>
              {plural(end - begin, "cycle")} from {grouped(begin)}
            </div>
            {isTraced(wave) && <div class="faint">Click to see its instructions.</div>}
          </>
        ),
      };
    },
  };
}

export function AllWavesView({ choice }: { choice: Choice }): JSX.Element {
  const { waves, kernels, cycles, waves_left_out: leftOut } = choice.dispatch;
  const rows = useMemo(() => {
    const placed = waves.toSorted((a, b) => a[4] - b[4] || a[5] - b[5] || a[6] - b[6] || a[7] - b[7]);
    return [...groupedBy(placed, unitName)].map(([label, inUnit]) => unitRow(choice, label, inUnit));
  }, [choice, waves]);
  return (
    <>
      <PlotBar>
        <span>
          {plural(waves.length, "wave")} on {plural(rows.length, "compute unit")}
          {leftOut > 0 && `, and ${grouped(leftOut)} more that are not drawn`}
        </span>
        <Legend title="Kernels" items={kernels.map((name) => [name, colorOf(name)])} />
      </PlotBar>
      <CyclePlot label="All waves" rows={rows} whole={cycles} />
    </>
  );
}
