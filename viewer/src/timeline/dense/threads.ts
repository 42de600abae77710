// The rows of dense mode, fitted to a height.
import { at, type Run } from "../../api/common";
import type { Lane } from "../../api/timeline";
import { trackName } from "../../ui/format";
import { AXIS_HEIGHT, type Band } from "../axis";
import { clamp } from "../scale";

const TALLEST_ROW = 24;

export class ThreadRows {
  /** Of each row. */
  readonly tracks: number[];
  readonly rowHeight: number;

  constructor(
    private readonly run: Run,
    lanes: Lane[],
    canvasHeight: number,
  ) {
    this.tracks = lanes.filter(({ kind }) => kind === "stacks").map(({ track }) => track);
    const room = Math.max(canvasHeight - AXIS_HEIGHT, 1) / Math.max(this.tracks.length, 1);
    this.rowHeight = room > 8 ? Math.min(Math.floor(room), TALLEST_ROW) : room;
  }

  get height(): number {
    return this.rowHeight * this.tracks.length;
  }

  y(row: number): number {
    return AXIS_HEIGHT + row * this.rowHeight;
  }

  /** Of the screen's pixels. Where there are more threads than that, each line shows one of its threads. */
  get lineCount(): number {
    return Math.max(Math.min(this.tracks.length, Math.round(this.height * devicePixelRatio)), 1);
  }

  rowOfLine(line: number): number {
    return Math.floor(((line + 0.5) * this.tracks.length) / this.lineCount);
  }

  /** It may be before the first or after the last. */
  rowDrawnAt(y: number): number {
    return this.rowOfLine(Math.floor(((y - AXIS_HEIGHT) / this.height) * this.lineCount));
  }

  private rowAt(y: number): number {
    return Math.floor((y - AXIS_HEIGHT) / this.rowHeight);
  }

  tracksBetween(top: number, bottom: number): number[] {
    const [first, last] = [top, bottom].map((y) => clamp(this.rowAt(y), 0, this.tracks.length - 1));
    return this.tracks.slice(first, (last ?? 0) + 1);
  }

  bandsOf(isSelected: (track: number) => boolean): Band[] {
    const runs: [first: number, count: number][] = [];
    this.tracks.forEach((track, row) => {
      if (!isSelected(track)) return;
      const last = runs.at(-1);
      if (last && last[0] + last[1] === row) last[1]++;
      else runs.push([row, 1]);
    });
    return runs.map(([first, count]) => [this.y(first), Math.max(count * this.rowHeight, 1)]);
  }

  /** With its rank or process, where that tells it from the others. */
  nameOf(row: number): string {
    const track = at(this.run.tracks, at(this.tracks, row));
    const rank = track.rank ?? this.run.tracks[track.parent ?? -1]?.rank;
    return rank === undefined ? trackName(track) : `rank ${rank}: ${trackName(track)}`;
  }
}
