// The views, in the order of their tabs. A new one needs only a row here.
import "./panels.css";
import type { JSX } from "preact";
import { at, type Run } from "../api/common";
import { Timeline } from "../timeline/timeline";
import { CallersPanel } from "./callers";
import { CausalPanel } from "./causal";
import { CodePanel } from "./code/code";
import { DiffPanel } from "./diff";
import { FaultsPanel } from "./faults";
import { FlamePanel } from "./flame";
import { FlatPanel } from "./flat";
import { OverviewPanel } from "./overview";
import { RanksPanel } from "./ranks/ranks";
import { RooflinePanel } from "./roofline";
import { SourcePanel } from "./source";
import { TablesPanel } from "./tables";
import { TreePanel } from "./tree_panel";
import { WavesPanel } from "./waves/waves";

export interface Panel {
  id: string;
  title: string;
  /** What the search box does there, if anything. */
  searchHint?: string;
  /** If not every run has a tab for it, the table that one must have. */
  table?: string;
  isFor?: (run: Run) => boolean;
  View: () => JSX.Element;
}

const PANELS: Panel[] = [
  { id: "overview", title: "Overview", View: OverviewPanel },
  { id: "faults", title: "Faults", searchHint: "Filter", table: "faults", View: FaultsPanel },
  { id: "causal", title: "Causal", searchHint: "Filter", table: "causal", View: CausalPanel },
  { id: "timeline", title: "Timeline", searchHint: "Find", View: () => <Timeline isCompact={false} /> },
  { id: "waves", title: "Waves", searchHint: "Find", table: "waves", View: WavesPanel },
  { id: "flame", title: "Flame graph", searchHint: "Find", View: FlamePanel },
  {
    id: "diff",
    title: "Diff",
    searchHint: "Find",
    isFor: (run) => run.baselines.length > 0,
    View: DiffPanel,
  },
  { id: "top-down", title: "Top-down", searchHint: "Find", View: () => <TreePanel view="top-down" /> },
  { id: "bottom-up", title: "Bottom-up", searchHint: "Find", View: () => <TreePanel view="bottom-up" /> },
  { id: "flat", title: "Flat", searchHint: "Filter", View: FlatPanel },
  { id: "callers", title: "Callers", searchHint: "Filter", View: CallersPanel },
  { id: "source", title: "Source", searchHint: "Find", View: SourcePanel },
  { id: "tables", title: "Tables", searchHint: "Filter", View: TablesPanel },
  { id: "ranks", title: "Ranks", table: "ranks", View: RanksPanel },
  { id: "code", title: "Code", searchHint: "Filter", isFor: (run) => run.has_code, View: CodePanel },
  { id: "roofline", title: "Roofline", searchHint: "Filter", table: "roofline", View: RooflinePanel },
];

export function panelsOf(run: Run): Panel[] {
  return PANELS.filter(
    ({ table, isFor }) =>
      isFor?.(run) ?? (table === undefined || run.tables.some(({ name }) => name === table)),
  );
}

/**
 * The address's `view` may go on after a slash, as in "tables/kernels". With none, a causal result opens on
 * its predictions, since the other panels show a program that was being held up, and a run that crashed or
 * hung opens on that.
 */
export function currentPanel(view: string | undefined, run: Run): Panel {
  const wanted =
    view?.split("/")[0] ??
    ["causal", "faults"].find((table) => run.tables.some(({ name }) => name === table));
  return PANELS.find(({ id }) => id === wanted) ?? at(PANELS, 0);
}
