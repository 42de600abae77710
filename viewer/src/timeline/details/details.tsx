import type { JSX } from "preact";
import { useSelection } from "../../state/selection";
import { Store, useStore } from "../../state/store";
import { Splitter } from "../../ui/splitter";
import type { Pick, Place } from "../pick";
import { AreaPane } from "./area_details";
import { SamplePane } from "./sample_details";
import { SpanPane } from "./span_details";

/** It outlives a visit to another view. */
const paneHeight = new Store(Math.min(Math.round(innerHeight * 0.28), 260));

interface Props {
  pick: Pick;
  onReveal: (place: Place) => void;
  onZoom: () => void;
}

export function Details({ pick, onReveal, onZoom }: Props): JSX.Element | null {
  const height = useStore(paneHeight);
  const scope = useSelection();
  const hasArea = Object.values(scope).some((part) => part !== undefined);
  if (pick.spanId === undefined && !pick.sample && !hasArea) return null;
  return (
    <>
      <Splitter side="below" size={height} onSize={(size) => paneHeight.set(size)} />
      <section class="details" aria-label="Details" style={{ height: `${height}px` }}>
        {pick.spanId !== undefined ? (
          <SpanPane pick={pick} onReveal={onReveal} onZoom={onZoom} />
        ) : pick.sample ? (
          <SamplePane sample={pick.sample} onZoom={onZoom} />
        ) : (
          <AreaPane scope={scope} onZoom={onZoom} />
        )}
      </section>
    </>
  );
}
