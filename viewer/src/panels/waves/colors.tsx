import type { JSX } from "preact";
import { NEUTRAL } from "../../ui/colors";

const PIPE_COLORS: Record<string, string> = {
  salu: "#99ddff",
  valu: "#77aadd",
  matrix: "#44bb99",
  smem: "#eedd88",
  vmem: "#ee8866",
  flat: "#ffaabb",
  lds: "#bbcc33",
  branch: "#aa88dd",
  immed: "#a7adb8",
  ray: "#aaaa00",
};

export const pipeColor = (pipe: string | undefined): string => PIPE_COLORS[pipe ?? ""] ?? NEUTRAL;

/** In the order of a dispatch's states: idle, exec, wait and stall. */
export const STATE_COLORS = ["#b9bfc9", "#009e73", "#e69f00", "#cc79a7"];

export function Legend({
  title,
  items,
}: {
  title: string;
  items: [name: string, color: string][];
}): JSX.Element {
  return (
    <span class="wave-legend">
      <span class="faint">{title}</span>
      {items.map(([name, color]) => (
        <span key={name} class="cut" title={name}>
          <span class="swatch" style={{ background: color }} /> {name}
        </span>
      ))}
    </span>
  );
}
