import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { at } from "../../api/common";
import type { Measured } from "../../api/profile";
import { navigate, numbersIn } from "../../state/address";
import { useAnswer, useSession } from "../../state/session";
import { amount } from "../../ui/format";
import { Empty } from "../../ui/states";
import { CsvButton } from "../csv_button";
import {
  metricTitle,
  type Reshaping,
  RESHAPINGS,
  setReshaping,
  useCanShowLoops,
  useCostQuestion,
} from "./question";

function FormulaBox({ metric }: { metric: string }): JSX.Element {
  const { run } = useSession();
  const input = useRef<HTMLInputElement>(null);
  const [draft, setDraft] = useState(metric);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        navigate({ metric: draft.trim() });
        input.current?.blur();
      }}
    >
      <input
        ref={input}
        class="formula"
        aria-label="Formula"
        title={`Metrics, numbers, + - * / and parentheses; then Enter.\nMetrics: ${run.metrics.map(({ name }) => name).join(", ")}`}
        spellcheck={false}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
    </form>
  );
}

function MetricPicker({ metric }: { metric: string }): JSX.Element {
  const { run, source } = useSession();
  const [wantsFormula, setWantsFormula] = useState(false);
  const isFormula = wantsFormula || !run.metrics.some(({ name }) => name === metric);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => box.current?.querySelector("input")?.focus(), [wantsFormula]);
  useEffect(() => setWantsFormula(false), [metric]);
  return (
    <div ref={wantsFormula ? box : undefined} class="metric-picker">
      <select
        aria-label="Metric"
        value={isFormula ? "" : metric}
        onChange={({ currentTarget }) => {
          setWantsFormula(currentTarget.value === "");
          if (currentTarget.value !== "") navigate({ metric: currentTarget.value });
          currentTarget.blur();
        }}
      >
        {run.metrics.map(({ name }) => (
          <option key={name} value={name}>
            {metricTitle(name) === name ? name : `${metricTitle(name)} (${name})`}
          </option>
        ))}
        {!source.exportNotes && <option value="">A formula…</option>}
      </select>
      {isFormula && <FormulaBox key={metric} metric={metric} />}
    </div>
  );
}

const CHIP_LABELS = { focus: "Focus", merge: "Merged", hide: "Hidden" };

function Chips({ how, list }: { how: Reshaping; list?: string }): JSX.Element {
  const keys = numbersIn(list);
  const { data, isLoading } = useAnswer("names", list ? { keys: list } : undefined);
  const names = isLoading ? [] : (data?.names ?? []);
  return (
    <>
      {keys.map((key, i) => (
        <span key={key} class="chip" title={names[i]}>
          <span class="cut">
            {CHIP_LABELS[how]}: {names[i] ?? "…"}
          </span>
          <button
            class="link"
            aria-label={`Undo ${how}`}
            onClick={() => setReshaping(how, keys.toSpliced(i, 1))}
          >
            ✕
          </button>
        </span>
      ))}
    </>
  );
}

interface Props {
  measured?: Measured;
  /** The view of `report` to download. */
  csv: string;
  fn?: number;
  children?: ComponentChildren;
}

export function CostToolbar({ measured, csv, fn, children }: Props): JSX.Element {
  const question = useCostQuestion();
  const main = measured && at(measured.measures, 0);
  return (
    <div class="toolbar">
      <MetricPicker metric={question.metric} />
      {main && main.total !== null && (
        <span class="total">
          <data value={main.total}>
            <strong>{amount(main.total, main.unit)}</strong>
          </data>{" "}
          {measured.is_formula ? "overall" : "in all"}
        </span>
      )}
      {RESHAPINGS.map((how) => (
        <Chips key={how} how={how} list={question[how]} />
      ))}
      <span class="grow" />
      {useCanShowLoops() && (
        <button
          title="Show loops below their functions"
          aria-pressed={question.loops === "1"}
          onClick={() =>
            navigate({ loops: question.loops === "1" ? undefined : 1, path: undefined, zoom: undefined })
          }
        >
          Loops
        </button>
      )}
      {children}
      <CsvButton question={{ ...question, view: csv, fn }} />
    </div>
  );
}

export function NoCosts(): JSX.Element {
  const { metric, from, to, tracks, focus, hide } = useCostQuestion();
  const isSelected = (from ?? to ?? tracks) !== undefined;
  const hint =
    (focus ?? hide)
      ? "Undo a focus or a hiding above."
      : isSelected
        ? "Choose another metric, select more, or press Esc for the whole run."
        : "Choose another metric.";
  return (
    <Empty title={`Nothing ${isSelected ? "in the selection" : "here"} has any ${metric}.`}>{hint}</Empty>
  );
}
