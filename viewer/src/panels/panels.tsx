// The views, in the order of their tabs. A new one needs only a row here.
import type { JSX } from "preact";
import { at } from "../api/common";
import { Timeline } from "../timeline/timeline";

export interface Panel {
  id: string;
  title: string;
  /** What the search box does there, if anything. */
  searchHint?: string;
  View: () => JSX.Element;
}

export const PANELS: Panel[] = [
  { id: "timeline", title: "Timeline", searchHint: "Find", View: () => <Timeline isCompact={false} /> },
];

/** The address's `view` may go on after a slash, as in "tables/kernels". */
export function currentPanel(view: string | undefined): Panel {
  return PANELS.find(({ id }) => id === view?.split("/")[0]) ?? at(PANELS, 0);
}
