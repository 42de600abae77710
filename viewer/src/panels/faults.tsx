// Where and why the program crashed or hung, beside the events that led up to it.
import "./faults.css";
import type { JSX } from "preact";
import { at } from "../api/common";
import type { EarlierEvent, Fault, FaultEntry, StackLine } from "../api/faults";
import { navigate, useNumber } from "../state/address";
import { matches, useSearch } from "../state/search";
import { useAnswer, useSession } from "../state/session";
import { around, windowPatch } from "../timeline/window";
import { goTo } from "../ui/call_path";
import { Card } from "../ui/card";
import { baseName, duration, plural, trackName } from "../ui/format";
import { Answered, Empty } from "../ui/states";

const OPEN_ENTRIES = 6;

function Frame({ frame }: { frame: StackLine }): JSX.Element {
  if ("remark" in frame) return <li class="faint">{frame.remark}</li>;
  return (
    <li class={frame.kind}>
      <span class="cut" title={frame.name}>
        {frame.short}
      </span>
      <span class="faint" title={frame.file}>
        {frame.line === 0 ? frame.module : `${baseName(frame.file)}:${frame.line}`}
        {frame.kind === "inline" && " (inlined)"}
      </span>
    </li>
  );
}

function Disassembly({ text }: { text: string }): JSX.Element {
  return (
    <pre aria-label="Disassembly">
      {text
        .trimEnd()
        .split("\n")
        .map((line, i) => (
          <div key={i} aria-current={line.startsWith("=>")}>
            {line}
          </div>
        ))}
    </pre>
  );
}

function Registers({ wave }: { wave: number }): JSX.Element {
  return (
    <Answered asked={useAnswer("fault_wave", { wave })}>
      {({ details }) =>
        details.length === 0 ? (
          <p class="faint">They were not kept.</p>
        ) : (
          details.map(([title, text]) => (
            <div key={title}>
              <h3>{title}</h3>
              <pre aria-label={title}>{text}</pre>
            </div>
          ))
        )
      }
    </Answered>
  );
}

function Entry({ entry, isOpen }: { entry: FaultEntry; isOpen: boolean }): JSX.Element {
  const hasRegisters = useNumber("wave") === entry.wave && entry.wave !== 0;
  return (
    <details class={entry.is_culprit ? "culprit" : undefined} open={isOpen}>
      <summary>{entry.title}</summary>
      <ol class="frames" aria-label="Stack">
        {entry.stack.map((frame, i) => (
          <Frame key={i} frame={frame} />
        ))}
      </ol>
      {entry.disassembly !== "" && <Disassembly text={entry.disassembly} />}
      {entry.wave !== 0 && (
        <button
          aria-pressed={hasRegisters}
          onClick={() => navigate({ wave: hasRegisters ? undefined : entry.wave })}
        >
          Registers and memory of wave {entry.wave}
        </button>
      )}
      {hasRegisters && <Registers wave={entry.wave} />}
    </details>
  );
}

function LeadUp({ events, end }: { events: EarlierEvent[]; end: number }): JSX.Element {
  const { run, layout } = useSession();
  const show = (from: number): void => goTo("timeline", windowPatch(layout, around({ from, to: end }, 0.1)));
  return (
    <Card title="What led up to it">
      <table>
        <thead>
          <tr>
            <th>Before</th>
            <th>Took</th>
            <th>What</th>
            <th>On</th>
          </tr>
        </thead>
        <tbody>
          {events.map((event, i) => (
            <tr key={i}>
              <td>{duration(end - event.ts)}</td>
              <td>{event.dur === 0 ? "" : duration(event.dur)}</td>
              <td>
                <button
                  class="link cut"
                  title={`Show ${event.name} on the timeline`}
                  onClick={() => show(event.ts)}
                >
                  <span class="faint">{event.category}</span> {event.name}
                </button>
              </td>
              <td class="faint cut">{trackName(at(run.tracks, event.track))}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {events.length === 0 && <p class="faint">Nothing was recorded before it.</p>}
    </Card>
  );
}

function OneFault({ fault }: { fault: Fault }): JSX.Element {
  const search = useSearch();
  const isShown = ({ title, stack }: FaultEntry): boolean =>
    search === "" ||
    matches(search, title) ||
    stack.some((frame) => "name" in frame && matches(search, frame.name));
  const leftOut = fault.entry_count - fault.entries.length;
  return (
    <div class="fault">
      <Card title={fault.title}>
        <p class="faint">
          In {fault.where || "the command"}
          {fault.ts !== null && `, ${duration(fault.ts)} into the run`}. {fault.advice}
        </p>
        {fault.entries.filter(isShown).map((entry, i) => (
          <Entry key={`${i} ${entry.title}`} entry={entry} isOpen={i < OPEN_ENTRIES} />
        ))}
        {leftOut > 0 && (
          <p class="faint">
            … and {plural(leftOut, "more place")}: wavelens report --view faults --all has them.
          </p>
        )}
      </Card>
      {fault.ts !== null && <LeadUp events={fault.events} end={fault.ts} />}
    </div>
  );
}

export function FaultsPanel(): JSX.Element {
  return (
    <Answered asked={useAnswer("faults", {})}>
      {({ count, faults }) =>
        count === 0 ? (
          <Empty title="No crash or hang was recorded." />
        ) : (
          <div class="scrolls faults">
            {faults.map((fault, i) => (
              <OneFault key={i} fault={fault} />
            ))}
            {count > faults.length && (
              <p class="faint">… and {plural(count - faults.length, "other")}, which are under Tables.</p>
            )}
          </div>
        )
      }
    </Answered>
  );
}
