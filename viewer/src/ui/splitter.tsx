import type { JSX } from "preact";
import { drag } from "./hooks";

interface Props {
  /** Of the pane that it resizes. */
  size: number;
  onSize: (size: number) => void;
  /** Where that pane is. */
  side: "above" | "below" | "left" | "right";
}

export function Splitter({ size, onSize, side }: Props): JSX.Element {
  const isUpright = side === "left" || side === "right";
  const place = (event: PointerEvent): number =>
    (isUpright ? event.clientX : event.clientY) * (side === "above" || side === "left" ? 1 : -1);
  const largest = (): number => (isUpright ? innerWidth : innerHeight - 150) - 120;
  return (
    <div
      class="splitter"
      role="separator"
      aria-orientation={isUpright ? "vertical" : "horizontal"}
      onPointerDown={(press) => {
        press.preventDefault();
        drag(press, (event) => onSize(Math.min(Math.max(size + place(event) - place(press), 60), largest())));
      }}
    />
  );
}
