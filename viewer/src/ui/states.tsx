// What a view shows in place of its content.
import type { ComponentChildren, JSX } from "preact";
import { NotExported, type Problem, Unreachable } from "../api/source";
import type { Asked } from "../state/session";
import { sentence } from "./format";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="state" role="status">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

export function Failure({ problem, retry }: { problem: Problem; retry?: () => void }): JSX.Element {
  return (
    <div class={problem instanceof NotExported ? "state" : "state failure"} role="alert">
      <strong>{sentence(problem.message)}</strong>
      <div>{problem.remedy}</div>
      {retry && problem instanceof Unreachable && (
        <p>
          <button onClick={retry}>Try again</button>
        </p>
      )}
    </div>
  );
}

/** An earlier answer stays, dimmed, until the next comes. */
export function Answered<Data>({
  asked,
  children,
}: {
  asked: Asked<Data>;
  children: (data: Data) => ComponentChildren;
}): JSX.Element {
  if (asked.problem) return <Failure problem={asked.problem} retry={asked.retry} />;
  if (asked.data === undefined) return <div class="state late">Loading…</div>;
  return <div class={asked.isLoading ? "answered stale" : "answered"}>{children(asked.data)}</div>;
}
