import "./waves.css";
import type { ComponentChildren, JSX } from "preact";
import type { Dispatch } from "../../api/waves";
import { navigate, useNumber, useParameter } from "../../state/address";
import { useAnswer } from "../../state/session";
import { grouped } from "../../ui/format";
import { Answered } from "../../ui/states";
import { AllWavesView } from "./all_waves";
import {
  addressText,
  type Choice,
  chooseWave,
  isTraced,
  slotName,
  sourceText,
  unitName,
  useChoice,
} from "./choice";
import { InstructionsView } from "./instructions";
import { CountersView, StatesView } from "./series_views";
import { StepView } from "./step_views";
import { FlameView } from "./wave_flame";

const VIEWS: [id: string, title: string, View: (props: { choice: Choice }) => JSX.Element][] = [
  ["instructions", "Instructions", InstructionsView],
  ["slots", "Slots", ({ choice }) => <StepView choice={choice} by="slot" />],
  ["pipes", "Pipes", ({ choice }) => <StepView choice={choice} by="pipe" />],
  ["states", "States", StatesView],
  ["all", "All waves", AllWavesView],
  ["counters", "Counters", CountersView],
  ["flame", "Flame graph", FlameView],
];

interface ChooserProps {
  label: string;
  value?: number;
  onChoice: (value: number | undefined) => void;
  children: ComponentChildren;
}

function Chooser({ label, value, onChoice, children }: ChooserProps): JSX.Element {
  return (
    <select
      class="wave-chooser"
      aria-label={label}
      value={value ?? ""}
      onChange={({ currentTarget }) =>
        onChoice(currentTarget.value === "" ? undefined : Number(currentTarget.value))
      }
    >
      {children}
    </select>
  );
}

function LoopChoosers({ choice: { steps, loop, iteration, lines } }: { choice: Choice }): JSX.Element | null {
  if (!steps || !loop) return null;
  const count = loop.iterations.length;
  return (
    <>
      <Chooser
        label="Loop"
        value={steps.loops.indexOf(loop) + 1}
        onChoice={(number) => navigate({ loop: number, iteration: 1, cycles: undefined })}
      >
        {steps.loops.map(({ header }, i) => (
          <option key={header} value={i + 1}>
            Loop {addressText(lines.get(header)?.[1] ?? -1)} {sourceText(lines.get(header)?.[4][0])}
          </option>
        ))}
      </Chooser>
      <input
        class="wave-iteration"
        type="number"
        aria-label="Iteration"
        placeholder="Iteration"
        min={1}
        max={count}
        value={iteration ? loop.iterations.indexOf(iteration) + 1 : ""}
        onInput={({ currentTarget }) => navigate({ iteration: currentTarget.value, cycles: undefined })}
      />
      <span class="faint">of {grouped(count)}</span>
    </>
  );
}

function DispatchViews({ dispatch }: { dispatch: Dispatch }): JSX.Element {
  const choice = useChoice(dispatch);
  const asked = useParameter("view")?.split("/")[1];
  const [current, , View] = VIEWS.find(([id]) => id === asked) ?? ["instructions", "", InstructionsView];
  return (
    <>
      <div class="toolbar" role="group" aria-label="Wave views">
        {VIEWS.map(([id, title]) => (
          <button key={id} aria-pressed={id === current} onClick={() => navigate({ view: `waves/${id}` })}>
            {title}
          </button>
        ))}
        <span class="wave-choosers">
          {dispatch.dispatches.length > 1 && (
            <Chooser
              label="Dispatch"
              value={dispatch.dispatch}
              onChoice={(id) => chooseWave(undefined, { dispatch: id, row: undefined, box: undefined })}
            >
              {dispatch.dispatches.map(([id, name]) => (
                <option key={id} value={id}>
                  {name.replace(/^ui_output_(?=agent)/, "")}
                </option>
              ))}
            </Chooser>
          )}
          <Chooser
            label="Wave"
            value={choice.wave?.[0]}
            onChoice={(number) => chooseWave(number, { box: undefined })}
          >
            <option value="">All traced waves</option>
            {dispatch.waves.filter(isTraced).map((wave) => (
              <option key={wave[0]} value={wave[0]}>
                Wave {wave[0]}: {unitName(wave)} {slotName(wave)}
              </option>
            ))}
          </Chooser>
          <LoopChoosers choice={choice} />
        </span>
      </div>
      <View choice={choice} />
    </>
  );
}

export function WavesPanel(): JSX.Element {
  return (
    <Answered asked={useAnswer("waves", { dispatch: useNumber("dispatch") })}>
      {(dispatch) => <DispatchViews key={dispatch.dispatch} dispatch={dispatch} />}
    </Answered>
  );
}
