import type { JSX } from "preact";
import { useErrorBoundary, useEffect, useState } from "preact/hooks";
import { Problem } from "../api/source";
import { currentPanel, type Panel } from "../panels/panels";
import { address, useParameter } from "../state/address";
import { useSession } from "../state/session";
import { Minimap } from "../timeline/minimap";
import { Timeline } from "../timeline/timeline";
import { Splitter } from "../ui/splitter";
import { Failure } from "../ui/states";
import { Banner } from "./banner";
import { Header } from "./header";
import { SelectionBox } from "./selection_box";

/** A fault in one view leaves the others usable. */
function Guarded({ panel }: { panel: Panel }): JSX.Element {
  const [thrown, reset] = useErrorBoundary(reportError) as [unknown, () => void];
  useEffect(() => (thrown ? address.listen(reset) : undefined));
  return thrown ? <Failure problem={Problem.of(thrown)} /> : <panel.View />;
}

export function App({ hasChanged }: { hasChanged: boolean }): JSX.Element {
  const panel = currentPanel(useParameter("view"), useSession().run);
  const isTimeline = panel.id === "timeline";
  const isSplit = useParameter("split") !== undefined && !isTimeline;
  const [height, setHeight] = useState(Math.round(innerHeight * 0.33));
  return (
    <>
      <Header current={panel} />
      <Banner hasChanged={hasChanged} />
      <div class="overview-strip">
        <SelectionBox />
        <Minimap showsWindow={isTimeline || isSplit} />
      </div>
      {isSplit && (
        <>
          <div class="timeline-above" style={{ height: `${height}px` }}>
            <Timeline isCompact />
          </div>
          <Splitter side="above" size={height} onSize={setHeight} />
        </>
      )}
      <main class="column" aria-label={panel.title}>
        <Guarded key={panel.id} panel={panel} />
      </main>
    </>
  );
}
