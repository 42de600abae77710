// What to fix: the card that leads the overview.
import "./findings.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Finding, Overview } from "../api/profile";
import { goTo } from "../ui/call_path";
import { Card } from "../ui/card";
import { Value } from "./costs/columns";

const SHOWN_AT_FIRST = 3;

/** Unlike the link alone, it keeps the selection. */
function follow(link: string): void {
  const { view, ...patch } = Object.fromEntries(new URLSearchParams(link.slice(1)));
  goTo(view ?? "overview", patch);
}

function Entry({ finding, total }: { finding: Finding; total: number }): JSX.Element {
  return (
    <li>
      <Value value={finding.saving} unit="ns" total={total} />
      <div>
        <button class="link" onClick={() => follow(finding.link)}>
          {finding.title}
        </button>{" "}
        <span class="faint">{finding.source}</span>
        <div class="faint">{finding.evidence.join(" ")}</div>
        <div>{finding.remedy}</div>
      </div>
    </li>
  );
}

export function Findings({ overview }: { overview: Overview }): JSX.Element | null {
  const { findings, explained, excerpt, open_questions } = overview;
  const [showsAll, setShowsAll] = useState(false);
  if (findings.length === 0) return null;
  return (
    <div class="findings">
      <Card title="What to fix">
        <ol>
          {(showsAll ? findings : findings.slice(0, SHOWN_AT_FIRST)).map((finding, i) => (
            <Entry key={i} finding={finding} total={explained} />
          ))}
        </ol>
        {!showsAll && findings.length > SHOWN_AT_FIRST && (
          <button class="link" onClick={() => setShowsAll(true)}>
            Show all {findings.length}
          </button>
        )}
        <p class="faint">
          Each time is the most that its fix alone would save{excerpt && `, going by ${excerpt}`}.{" "}
          {open_questions.join(" ")}{" "}
          <button class="link" onClick={() => goTo("timeline", { critical: 1 })}>
            Show the critical path
          </button>
        </p>
      </Card>
    </div>
  );
}
