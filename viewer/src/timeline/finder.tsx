// Steps through what the search matches.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { NotExported, Problem } from "../api/source";
import type { Match } from "../api/timeline";
import { navigate, parameter, useNumber, useParameter } from "../state/address";
import { useSearchStep } from "../state/search";
import { useSelection } from "../state/selection";
import { type Asked, useAnswer, useSession } from "../state/session";
import { sentence } from "../ui/format";
import type { Place } from "./pick";
import { revealPatch } from "./tracks/outline";
import type { Tree } from "./tracks/tree";
import { currentWindow } from "./window";

type Step = (isBack: boolean) => void;

function placeOf({ match }: Match): Place | undefined {
  if (!match) return undefined;
  const { lane, ts, dur, span, row = 0, stack = 0 } = match;
  return span === undefined ? { lane, ts, dur, stack } : { lane, ts, dur, span, row };
}

/** Steps are taken one after another, so that quick presses of Enter each count. */
function useSteps(tree: Tree, picked: Place | undefined, onProblem: (problem?: Problem) => void): Step {
  const { source, layout } = useSession();
  const scope = useSelection();
  const cursor = useRef(picked);
  const [queue] = useState({ last: Promise.resolve(), length: 0, isOpen: true });
  if (queue.length === 0 && (picked ?? parameter("span") === undefined)) cursor.current = picked;
  useEffect(() => () => void (queue.isOpen = false), [queue]);
  const step = async (isBack: boolean): Promise<void> => {
    const text = parameter("q");
    if (!text) return;
    const shown = currentWindow(layout);
    const edge = isBack ? { ts: shown.to + 1, lane: 0 } : { ts: shown.from - 1, lane: 0 };
    const { ts, lane } = cursor.current ?? edge;
    const place = placeOf(
      await source.ask("find", { ...scope, text, ts, lane, back: isBack ? 1 : undefined }),
    );
    if (!place || !queue.isOpen || text !== parameter("q")) return;
    cursor.current = place;
    navigate(revealPatch(tree, layout, place));
  };
  return (isBack) => {
    queue.length++;
    queue.last = queue.last
      .then(() => step(isBack))
      .then(
        () => onProblem(undefined),
        (thrown) => onProblem(Problem.of(thrown)),
      )
      .finally(() => queue.length--);
  };
}

/** Other views link here with `seek`, which is used up by going to the first match. */
function useFirstMatch(tree: Tree, text: string | undefined): Asked<Match> {
  const { layout } = useSession();
  const scope = useSelection();
  const seek = useNumber("seek");
  const first = useAnswer("find", text ? { ...scope, text, seek, ts: layout.start - 1, lane: 0 } : undefined);
  useEffect(() => {
    if (seek === undefined || first.isLoading) return;
    const place = first.data && placeOf(first.data);
    navigate({ ...(place && revealPatch(tree, layout, place)), seek: undefined }, "replace");
  }, [tree, layout, seek, first.isLoading, first.data]);
  return first;
}

export function Finder({ tree, picked }: { tree: Tree; picked?: Place }): JSX.Element | null {
  const text = useParameter("q");
  const [stepProblem, setStepProblem] = useState<Problem>();
  const first = useFirstMatch(tree, text);
  const step = useSteps(tree, picked, setStepProblem);
  useSearchStep(step);

  if (!text) return null;
  const problem = first.problem ?? stepProblem;
  return (
    <div class="timeline-notice finder" role="status" aria-label="Matches">
      {problem instanceof NotExported ? (
        <span class="cut">Matches are bright, but this file cannot step through them.</span>
      ) : problem ? (
        <span class="cut">
          {sentence(problem.message)} {problem.remedy}
        </span>
      ) : first.data?.match ? (
        <>
          {first.data.is_outside && <span class="cut">Only outside the selection.</span>}
          <button title="Shift+Enter in the search box" onClick={() => step(true)}>
            Previous match
          </button>
          <button title="Enter in the search box" onClick={() => step(false)}>
            Next match
          </button>
        </>
      ) : first.isLoading ? (
        <span>Searching…</span>
      ) : (
        <span class="cut">No span or function matches “{text}”.</span>
      )}
    </div>
  );
}
