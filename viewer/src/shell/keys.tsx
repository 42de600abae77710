import type { JSX } from "preact";
import { TIMELINE_KEYS } from "../timeline/keys";
import { Dialog } from "../ui/dialog";

const SECTIONS: Record<string, Record<string, string>> = {
  Everywhere: {
    "1 to 9, 0": "Choose a view",
    "/": "Search",
    T: "Keep the timeline above the view",
    Esc: "Clear the selection",
    "The browser's Back": "Undo",
    "?": "This list",
  },
  Timeline: TIMELINE_KEYS,
  "Call trees, flame graph and tables": {
    Arrows: "Move, open and close",
    H: "Follow the hot path",
    F: "Focus on the function",
    M: "Merge it into its callers",
    X: "Hide the paths through it",
    C: "Its callers and callees",
    B: "Its assembly",
    O: "Its source",
    I: "Find it on the timeline",
    Enter: "Zoom the flame graph, or open a row",
  },
};

export function KeysDialog({ onClose }: { onClose: () => void }): JSX.Element {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <div class="keys">
        {Object.entries(SECTIONS).map(([title, keys]) => (
          <section key={title}>
            <h2>{title}</h2>
            <dl>{Object.entries(keys).flatMap(([key, effect]) => [<dt>{key}</dt>, <dd>{effect}</dd>])}</dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
