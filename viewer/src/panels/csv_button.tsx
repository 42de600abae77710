import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { CsvQuestion } from "../api/profile";
import { Problem } from "../api/source";
import { useSession } from "../state/session";
import { sentence } from "../ui/format";

function save(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function CsvButton({ question }: { question: CsvQuestion }): JSX.Element {
  const { source, run } = useSession();
  const [remark, setRemark] = useState("");
  const name = [run.name.replace(/\.wl$/, ""), question.view, question.list === "rows" ? "" : question.list]
    .filter(Boolean)
    .join("-");
  const [running, setRunning] = useState<AbortController>();
  useEffect(() => () => running?.abort(), [running]);
  const download = async (): Promise<void> => {
    const controller = new AbortController();
    setRunning(controller);
    try {
      const { text, is_cut } = await source.ask("csv", question, controller.signal);
      save(`${name}.csv`, text);
      setRemark(is_cut ? "It has only the heaviest rows; 'wavelens report' gives all." : "");
    } catch (thrown) {
      setRemark(sentence(Problem.of(thrown).message));
    }
    setRunning(undefined);
  };
  return (
    <>
      {remark && (
        <span class="faint" role="status">
          {remark}
        </span>
      )}
      <button title={`Download ${name}.csv`} disabled={running !== undefined} onClick={() => void download()}>
        CSV
      </button>
    </>
  );
}
