// What can be done with the selected function, and how its cost divides among threads.
import type { JSX } from "preact";
import type { FunctionInfo } from "../../api/common";
import type { Direction } from "../../api/profile";
import { useSession } from "../../state/session";
import { goTo } from "../../ui/call_path";
import { useKeys } from "../../ui/hooks";
import { reshape, useCostQuestion } from "./question";
import { SpreadPlot } from "./spread";

interface Props {
  fn: FunctionInfo;
  /** The row of a tree, if the plot is to be of that alone. */
  row?: { view: Direction; path: string };
}

interface Action {
  key: string;
  label: string;
  hint: string;
  act: () => void;
  isOff?: boolean;
}

function actionsOn(fn: FunctionInfo, isExported: boolean): Action[] {
  return [
    {
      key: "f",
      label: "Focus",
      hint: "Keep only the paths through it, from it on",
      act: () => reshape("focus", fn.key),
      isOff: isExported,
    },
    {
      key: "m",
      label: "Merge",
      hint: "Give its own cost to its callers",
      act: () => reshape("merge", fn.key),
      isOff: isExported,
    },
    {
      key: "x",
      label: "Hide",
      hint: "Drop the paths through it",
      act: () => reshape("hide", fn.key),
      isOff: isExported,
    },
    {
      key: "c",
      label: "Callers",
      hint: "Its callers and callees",
      act: () => goTo("callers", { fn: fn.key }),
    },
    { key: "o", label: "Source", hint: "Its heaviest line", act: () => goTo("source", { fn: fn.key }) },
    {
      key: "i",
      label: "Timeline",
      hint: "Find it on the timeline",
      act: () => goTo("timeline", { q: fn.name, seek: fn.key }),
    },
    {
      key: "b",
      label: "Code",
      hint: "Its assembly",
      act: () =>
        goTo("code", {
          code: fn.name,
          module: fn.module,
          instruction: undefined,
          file: undefined,
          line: undefined,
        }),
    },
  ];
}

export function FunctionPane({ fn, row }: Props): JSX.Element {
  const isExported = useSession().source.exportNotes !== undefined;
  const question = useCostQuestion();
  const hasCode = useSession().run.has_code && (fn.kind === "native" || fn.kind === "gpu");
  // A loop of this tree is in no call path, so no other view knows it.
  const actions =
    fn.kind === "loop" && question.loops
      ? []
      : actionsOn(fn, isExported).filter(({ label }) => label !== "Code" || hasCode);
  useKeys(Object.fromEntries(actions.map(({ key, act, isOff }) => [key, isOff ? undefined : act])));
  return (
    <section class="function-pane" aria-label="Selected function">
      <div class="about">
        <div class="whole-name">
          <strong>{fn.name}</strong> <span class="faint">{fn.module}</span>
        </div>
        <div class="actions">
          {actions.map(({ key, label, hint, act, isOff }) => (
            <button
              key={key}
              title={isOff ? "Off in an exported page" : `${hint} (${key.toUpperCase()})`}
              disabled={isOff}
              onClick={act}
            >
              {label}
            </button>
          ))}
        </div>
      </div>
      <SpreadPlot question={{ ...question, ...(row && !isExported ? row : { fn: fn.key }) }} />
    </section>
  );
}
