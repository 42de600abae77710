// What the kinds of details share.
import type { ComponentChildren, JSX } from "preact";
import type { Run } from "../../api/common";
import { type Session, useSession } from "../../state/session";
import { trackName } from "../../ui/format";
import { selectArea } from "../area";
import { type Place, timeOf } from "../pick";

const TABLES: Record<string, string | undefined> = {
  kernel: "kernels",
  copy: "copies",
  gpu_api: "gpu-api",
  region: "regions",
};

/** The view that has a row for spans of this category. */
export function tableOf({ tables }: Run, category: string): string | undefined {
  return tables.some(({ name }) => name === TABLES[category]) ? `tables/${TABLES[category]}` : undefined;
}

export function trackOf({ run, layout }: Session, { lane }: Place): string {
  const track = run.tracks[layout.lanes[lane]?.track ?? -1];
  return track ? trackName(track) : "";
}

interface HeadingProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Heading({ title, onClose, children }: HeadingProps): JSX.Element {
  return (
    <div class="details-heading">
      <h2 class="cut" title={title}>
        {title}
      </h2>
      {children}
      <button class="link close" aria-label="Close the details" onClick={onClose}>
        ✕
      </button>
    </div>
  );
}

export function Facts({ facts }: { facts: [label: string, value: ComponentChildren][] }): JSX.Element {
  return (
    <dl class="details-facts">{facts.flatMap(([label, value]) => [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>
  );
}

export function Part({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="details-part" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function PlaceActions({ place, onZoom }: { place: Place; onZoom: () => void }): JSX.Element {
  const tracks = useSession().layout.lanes[place.lane]?.track.toString();
  const time = timeOf(place);
  return (
    <>
      <button title="Zoom to it (Z)" onClick={onZoom}>
        Zoom to it
      </button>
      <button title="On all tracks (M)" onClick={() => selectArea({ time })}>
        Select its time
      </button>
      <button onClick={() => selectArea({ time, tracks })}>On its track only</button>
    </>
  );
}
