// The traced waves of one compute unit over time: by SIMD slot, and by pipe.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Cycles, Step, Wave, WaveSteps } from "../../api/waves";
import { navigate } from "../../state/address";
import { groupedBy } from "../../timeline/grouping";
import { fitted } from "../../ui/canvas";
import { cssColor, INK } from "../../ui/colors";
import { grouped, plural, share } from "../../ui/format";
import { Answered, Empty } from "../../ui/states";
import { addressText, type Choice, chooseWave, cyclesOf, slotName, sourceText, unitName } from "./choice";
import { Legend, pipeColor, STATE_COLORS } from "./colors";
import { CyclePlot, PlotBar, type PlotRow, type PlotTarget, type Scale } from "./cycle_plot";
import { Band, countUntil, inSight } from "./intervals";

interface Traced extends WaveSteps {
  about: Wave;
}

const [STEPS_HEIGHT, STATES_HEIGHT, ARROWS_HEIGHT] = [30, 9, 44];
const MOST_ARROWS = 250;
const PALE = "55";

function stepTarget(choice: Choice, wave: Traced, index: number): PlotTarget | undefined {
  const step = wave.steps[index];
  if (!step) return undefined;
  const [time, latency, stall, idle, line, pipe, awaitedAt] = step;
  const [, address = -1, text, , sources] = choice.lines.get(line) ?? [];
  const wait = wave.steps[awaitedAt];
  return {
    choose: (cycles) =>
      wave.about === choice.wave ? navigate({ row: line }) : chooseWave(wave.wave, { row: line, cycles }),
    tip: (
      <>
        <strong>{text}</strong>
        <div class="faint">
          {addressText(address)} {sourceText(sources?.[0])}
        </div>
        <div>
          Wave {wave.wave}, {choice.dispatch.pipes[pipe]}, at cycle {grouped(time)}
        </div>
        <div>
          Latency {grouped(latency)}, stall {grouped(stall)}, idle {grouped(idle)}
        </div>
        {wait && (
          <div>
            Awaited {plural(wait[0] - time, "cycle")} later by {choice.lines.get(wait[4])?.[2]}, which stalls
            for {grouped(wait[2])}
          </div>
        )}
      </>
    ),
  };
}

function targetAmong(
  choice: Choice,
  waves: Traced[],
  cycle: number,
  fits: (step: Step) => boolean,
): PlotTarget | undefined {
  for (const wave of waves) {
    const last = countUntil(wave.steps, cycle, ([time]) => time) - 1;
    const index = [last, last + 1].find((i) => wave.steps[i] && fits(wave.steps[i]));
    if (index !== undefined) return stepTarget(choice, wave, index);
  }
  return undefined;
}

function paintSteps(
  context: CanvasRenderingContext2D,
  scale: Scale,
  choice: Choice,
  wave: Traced,
  top: number,
): void {
  const colors = choice.dispatch.pipes.map(pipeColor);
  const band = new Band(context, scale, top, STEPS_HEIGHT);
  for (const [time, latency, stall, , line, pipe] of wave.steps.slice(...inSight(wave.steps, scale))) {
    const color = colors[pipe] ?? pipeColor(undefined);
    if (stall > 0) band.add(time, time + stall, color + PALE);
    band.add(time + stall, time + latency, color);
    const left = Math.max(scale.x(time), 0);
    const room = scale.x(time + latency) - left - 6;
    if (room < 30) continue;
    context.fillStyle = stall > 0 ? cssColor("--text") : INK;
    context.fillText(
      fitted(context, choice.lines.get(line)?.[2] ?? "", room),
      left + 3,
      top + STEPS_HEIGHT / 2,
    );
  }
  band.finish();
  const states = new Band(context, scale, top + STEPS_HEIGHT + 1, STATES_HEIGHT);
  for (const [time, duration, state] of wave.states.slice(...inSight(wave.states, scale)))
    states.add(time, time + duration, STATE_COLORS[state] ?? INK);
  states.finish();
}

/** From each memory operation to its wait. Where they are too many, only to the waits that stall longest. */
function paintArrows(
  context: CanvasRenderingContext2D,
  scale: Scale,
  choice: Choice,
  { steps }: Traced,
): void {
  const arrows = steps.slice(0, inSight(steps, scale)[1]).flatMap((step) => {
    const wait = steps[step[6]];
    const [from, to] = [scale.x(step[0] + step[1]), wait ? scale.x(wait[0] + wait[2]) : -1];
    return wait && to >= 0 && to - from >= 8 ? [{ from, to, pipe: step[5], stall: wait[2] }] : [];
  });
  for (const { from, to, pipe } of arrows.sort((a, b) => b.stall - a.stall).slice(0, MOST_ARROWS)) {
    const peak = ARROWS_HEIGHT - Math.min(14 + (to - from) / 8, ARROWS_HEIGHT * 1.25);
    context.strokeStyle = pipeColor(choice.dispatch.pipes[pipe]);
    context.beginPath();
    context.moveTo(from, ARROWS_HEIGHT);
    context.bezierCurveTo(from, peak, to, peak, to, ARROWS_HEIGHT - 4);
    context.stroke();
    context.fillStyle = cssColor("--text");
    context.fill(new Path2D(`M${to} ${ARROWS_HEIGHT + 1}l-3 -6h6z`));
  }
}

function slotRows(choice: Choice, waves: Traced[]): PlotRow[] {
  return [...groupedBy(waves, ({ about }) => slotName(about))].map(([label, inSlot]) => {
    const chosen = inSlot.find(({ about }) => about === choice.wave);
    const top = chosen ? ARROWS_HEIGHT + 1 : 4;
    return {
      label,
      detail: `${inSlot.length > 1 ? "waves" : "wave"} ${inSlot.map(({ wave }) => wave).join(", ")}`,
      height: top + STEPS_HEIGHT + STATES_HEIGHT + 5,
      isMarked: chosen !== undefined,
      paint(context, scale) {
        for (const wave of inSlot) paintSteps(context, scale, choice, wave, top);
        if (chosen) paintArrows(context, scale, choice, chosen);
      },
      targetAt: (cycle, _, slack) =>
        targetAmong(
          choice,
          inSlot,
          cycle,
          ([time, latency]) => cycle >= time - slack && cycle <= time + latency + slack,
        ),
    };
  });
}

function pipeRows(choice: Choice, waves: Traced[], [first, end]: Cycles): PlotRow[] {
  return [...groupedBy(waves, ({ about }) => about[6])].flatMap(([simd, onSimd]) =>
    choice.dispatch.pipes.flatMap((name, pipe): PlotRow[] => {
      const own = onSimd.flatMap(({ steps }) => steps.filter((step) => step[5] === pipe));
      const busy = own.reduce((sum, [, latency, stall]) => sum + latency - stall, 0);
      if (own.length === 0) return [];
      const paint: PlotRow["paint"] = (context, scale) => {
        const band = new Band(context, scale, 1, 17);
        for (const [time, latency, stall] of own) {
          if (time >= scale.end || time + latency <= scale.first) continue;
          band.add(time, time + stall, pipeColor(name) + PALE);
          band.add(time + stall, time + latency, pipeColor(name));
        }
        band.finish();
      };
      const targetAt: PlotRow["targetAt"] = (cycle, _, slack) =>
        targetAmong(choice, onSimd, cycle, ([time, latency, , , , its]) => {
          return its === pipe && cycle >= time - slack && cycle <= time + latency + slack;
        });
      const label = `SIMD${simd} ${name}${busy > 0 ? `, ${share(busy, end - first)}` : ""}`;
      return [{ label, height: 20, isMarked: simd === choice.wave?.[6], paint, targetAt }];
    }),
  );
}

function UnitPlot({
  choice,
  group,
  by,
}: {
  choice: Choice;
  group: WaveSteps[];
  by: "slot" | "pipe";
}): JSX.Element {
  const { dispatch } = choice;
  const { waves, whole, rows, pipes } = useMemo(() => {
    const abouts = new Map(dispatch.waves.map((about) => [about[0], about]));
    const traced = group
      .flatMap((steps) => [abouts.get(steps.wave)].flatMap((about) => (about ? [{ ...steps, about }] : [])))
      .sort((a, b) => a.about[6] - b.about[6] || a.about[7] - b.about[7]);
    const cycles: Cycles = [
      traced.reduce((least, { about }) => Math.min(least, about[2]), dispatch.cycles[1]),
      traced.reduce((most, { about }) => Math.max(most, about[3]), dispatch.cycles[0]),
    ];
    return {
      waves: traced,
      whole: cycles,
      rows: by === "slot" ? slotRows(choice, traced) : pipeRows(choice, traced, cycles),
      pipes: dispatch.pipes.filter((_, pipe) =>
        traced.some(({ steps }) => steps.some((step) => step[5] === pipe)),
      ),
    };
  }, [choice, dispatch, group, by]);
  return (
    <>
      <PlotBar>
        <strong>{waves[0] && unitName(waves[0].about)}</strong>
        {by === "slot" ? (
          <>
            <Legend title="Pale is stalled" items={pipes.map((name) => [name, pipeColor(name)])} />
            <Legend
              title="Below"
              items={dispatch.states.map(({ name }, i) => [name, STATE_COLORS[i] ?? INK])}
            />
          </>
        ) : (
          <span class="faint">
            When each pipe issued, and the share of all cycles in which it did. Pale is stalled.
          </span>
        )}
      </PlotBar>
      <CyclePlot label={`Waves by ${by}`} rows={rows} whole={whole} usual={cyclesOf(choice)} />
      {!choice.wave && (
        <div class="toolbar faint">
          Choose a wave to see its compute unit, and arrows from its memory operations to their waits.
        </div>
      )}
    </>
  );
}

export function StepView({ choice, by }: { choice: Choice; by: "slot" | "pipe" }): JSX.Element {
  if (choice.dispatch.lines.length === 0) return <NoSteps />;
  return (
    <Answered asked={choice.group}>
      {({ waves }) => <UnitPlot choice={choice} group={waves} by={by} />}
    </Answered>
  );
}

export function NoSteps(): JSX.Element {
  return (
    <Empty title="No wave ran on the traced compute unit.">
      Trace another compute unit or shader engine, or launch more blocks.
    </Empty>
  );
}
