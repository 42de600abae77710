// The colours and textures of the canvases in the current theme.
import { useStore } from "../state/store";
import { type Theme, theme } from "../state/theme";
import { cssColor } from "../ui/colors";

const COLORS = [
  "background",
  "surface",
  "border",
  "grid",
  "text",
  "faint",
  "accent",
  "running",
  "waiting",
  "runnable",
  "gpu",
  "warning",
] as const;

export interface Look extends Record<(typeof COLORS)[number], string> {
  /** By thread state, what is laid over its frames: nothing, stripes, or dots. */
  veils: (CanvasPattern | undefined)[];
  isDark: boolean;
}

function veil(wash: string, mark: (context: CanvasRenderingContext2D) => void): CanvasPattern | undefined {
  const canvas = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const context = canvas.getContext("2d");
  if (!context) return undefined;
  context.fillStyle = wash;
  context.fillRect(0, 0, 6, 6);
  mark(context);
  return context.createPattern(canvas, "repeat") ?? undefined;
}

function readLook(name: Theme): Look {
  const colors = Object.fromEntries(COLORS.map((color) => [color, cssColor(`--${color}`)]));
  const stripes = veil(cssColor("--waiting-wash"), (context) => {
    context.fillStyle = "#0002";
    for (let i = 0; i < 6; i++) context.fillRect(i, 5 - i, 1, 1);
  });
  const dots = veil(cssColor("--runnable-wash"), (context) => {
    context.fillStyle = "#0005";
    for (const i of [1, 4]) context.fillRect(i, i, 1, 1);
  });
  return { ...colors, veils: [undefined, stripes, dots], isDark: name === "dark" } as Look;
}

const looks: Partial<Record<Theme, Look>> = {};

export function useLook(): Look {
  const name = useStore(theme);
  return (looks[name] ??= readLook(name));
}
