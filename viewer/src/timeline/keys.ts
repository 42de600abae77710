export const TIMELINE_KEYS: Record<string, string> = {
  "W, S": "Zoom in and out at the pointer",
  "A, D": "Move left and right",
  "Ctrl+wheel, pinch": "Zoom at the pointer",
  "Shift+wheel or drag": "Move left and right",
  Drag: "Select time and tracks; on the axis, all tracks",
  "Z, double click": "Zoom to the span or the selection",
  "0": "Show the whole run",
  M: "Select the span's time",
  "Enter, Shift+Enter": "In the search box, the next or last match",
  "Ctrl or Shift+click": "On a label, select more tracks",
  E: "Dense mode: one thin row for each thread",
  "[, ]": "Its stack depth",
};
