import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { at } from "../api/common";
import type { Files, Values } from "../api/profile";
import { navigate, useNumber, useParameter } from "../state/address";
import { matches, useSearch } from "../state/search";
import { useAnswer } from "../state/session";
import { baseName, share } from "../ui/format";
import { type Column, Grid, sorted } from "../ui/grid";
import { Splitter } from "../ui/splitter";
import { Answered, Empty } from "../ui/states";
import { valueColumns } from "./costs/columns";
import { useCostQuestion } from "./costs/question";
import { CostToolbar, NoCosts } from "./costs/toolbar";
import { SourceFile } from "./source_file";

interface FileRow {
  file: string;
  hasText: boolean;
  values: Values;
}

/** With its folder where the name alone would not tell it from another. */
function fileColumn(rows: FileRow[]): Column<FileRow> {
  const counts = new Map<string, number>();
  for (const { file } of rows) counts.set(baseName(file), (counts.get(baseName(file)) ?? 0) + 1);
  const cell = ({ file, hasText }: FileRow): JSX.Element => (
    <span
      class={hasText ? undefined : "faint"}
      title={hasText ? file : `${file}\nIts text was not recorded.`}
    >
      {file
        .split("/")
        .slice(counts.get(baseName(file)) === 1 ? -1 : -2)
        .join("/")}
    </span>
  );
  return { id: "file", title: "File", width: 100, grows: true, cell };
}

/** The one with text that has much cost of its own, or else the one that most passes through. */
function firstToShow(rows: FileRow[], total: number): FileRow | undefined {
  const readable = rows.filter(({ hasText }) => hasText);
  const [hottest] = readable;
  if (!hottest) return rows[0];
  return (hottest.values[1] ?? 0) > total / 20
    ? hottest
    : readable.toSorted((a, b) => (b.values[0] ?? 0) - (a.values[0] ?? 0))[0];
}

function FileList({ files, rows, file }: { files: Files; rows: FileRow[]; file?: string }): JSX.Element {
  const search = useSearch();
  // Ids of their own, so that the source's lines sort apart.
  const costs = valueColumns<FileRow>(files, "exclusive")
    .slice(0, 2)
    .map((column) => ({ ...column, id: `file-${column.id}` }));
  const columns = [fileColumn(rows), ...costs];
  const named = rows.filter((row) => search.includes(".") && matches(search, row.file));
  const chosenSort = useParameter("sort");
  const sort = chosenSort?.includes("file-") ? chosenSort : "-file-inclusive";
  return (
    <Grid
      label="Files"
      columns={columns}
      rows={sorted(named.length > 0 ? named : rows, columns, sort)}
      usualSort={sort}
      selected={rows.find((row) => row.file === file)}
      onSelect={(row) => navigate({ file: row.file, line: undefined })}
    />
  );
}

function FilesAndSource({ files }: { files: Files }): JSX.Element {
  const [width, setWidth] = useState(innerWidth > 1500 ? 480 : 410);
  const key = useNumber("fn");
  const named = useParameter("file");
  const line = useNumber("line");
  const rows = useMemo(
    () => files.rows.map(([file, hasText, ...values]) => ({ file, hasText, values })),
    [files],
  );
  const [, place = -1, hottest] = files.hottest.find(([each]) => each === key) ?? [];
  const file =
    named ?? (key === undefined ? firstToShow(rows, at(files.measures, 0).total ?? 0) : rows[place])?.file;
  return (
    <div class="side-by-side">
      <div class="column sidebar" style={{ width: `${width}px` }}>
        <FileList files={files} rows={rows} file={file} />
      </div>
      <Splitter side="left" size={width} onSize={setWidth} />
      {file === undefined ? (
        <Empty title="The selected function has no lines with a cost here.">
          If it was built without debug information, build it with -g. Or choose a file from the list.
        </Empty>
      ) : (
        <SourceFile key={file} file={file} line={named === undefined ? hottest : line} />
      )}
    </div>
  );
}

function Unplaced({ files }: { files: Files }): JSX.Element | null {
  const total = at(files.measures, 0).total ?? 0;
  const placed = files.rows.reduce((sum, [, , , exclusive]) => sum + (exclusive ?? 0), 0);
  if (files.is_formula || placed === 0 || placed > 0.9 * total) return null;
  return (
    <span class="faint">
      {share(total - placed, total)} is exclusive to code that has no line information.
    </span>
  );
}

export function SourcePanel(): JSX.Element {
  const asked = useAnswer("files", useCostQuestion());
  const show = (files: Files): JSX.Element => {
    if (files.rows.length > 0) return <FilesAndSource files={files} />;
    if (files.measures.every(({ total }) => !total)) return <NoCosts />;
    return (
      <Empty title="No code here has line information.">
        Build the program with -g, or install its debug files, and record it again.
      </Empty>
    );
  };
  return (
    <>
      <CostToolbar measured={asked.data} csv="lines">
        {asked.data && <Unplaced files={asked.data} />}
      </CostToolbar>
      <Answered asked={asked}>{show}</Answered>
    </>
  );
}
