import type { JSX } from "preact";
import { useState } from "preact/hooks";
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
  const download = (): void =>
    void source.ask("csv", question).then(
      ({ text, is_cut }) => {
        save(`${name}.csv`, text);
        setRemark(is_cut ? "It has only the heaviest rows; 'wavelens report' gives all." : "");
      },
      (thrown) => setRemark(sentence(Problem.of(thrown).message)),
    );
  return (
    <>
      {remark && (
        <span class="faint" role="status">
          {remark}
        </span>
      )}
      <button title={`Download ${name}.csv`} onClick={download}>
        CSV
      </button>
    </>
  );
}
