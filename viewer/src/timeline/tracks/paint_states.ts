// A thread's samples as a strip that says when it ran. A screen holds dozens, so it allocates little.
import { at } from "../../api/common";
import type { StacksTile } from "../../api/timeline";
import type { Band } from "../axis";
import type { Piece } from "../tile_cache";
import { DIM_ALPHA, type Scene, type Strip } from "./scene";

/** By state, the share of the strip's height that it fills. */
const STATE_HEIGHTS = [1, 0.15, 0.5];

/** By node, whether the search matches a frame on the way to it. */
function matchingNodes({ isDimmed }: Scene, tile: StacksTile): boolean[] {
  const result: boolean[] = [];
  for (const [parent, fn] of tile.nodes) result.push(result[parent] || !isDimmed(at(tile.functions, fn)));
  return result;
}

export function paintStates(
  scene: Scene,
  lane: number,
  pieces: Piece<StacksTile>[],
  [top, room]: Band,
): Strip[] {
  const { context, scale, look } = scene;
  const colors = [look.running, look.waiting, look.runnable];
  let run = { left: 0, right: 0, state: 0, isDim: false };
  const fillRun = (): void => {
    const height = Math.max(Math.round(room * at(STATE_HEIGHTS, run.state)), 1);
    context.fillStyle = at(colors, run.state);
    context.globalAlpha = run.isDim ? DIM_ALPHA : 1;
    context.fillRect(run.left, top + Math.floor((room - height) / 2), run.right - run.left, height);
  };
  for (const { data, from, to } of pieces) {
    const matching = scene.hasSearch ? matchingNodes(scene, data) : undefined;
    const [start, stop] = [Math.max(from, scale.shown.from), Math.min(to, scale.shown.to)];
    for (const [ts, end, node, state] of data.columns) {
      if (end <= start || ts >= stop) continue;
      const left = Math.round(scale.x(Math.max(ts, start)));
      const right = Math.max(Math.round(scale.x(Math.min(end, stop))), left + 1);
      const isDim = matching?.[node] === false;
      if (left <= run.right && state === run.state && isDim === run.isDim) {
        run.right = right;
      } else {
        fillRun();
        run = { left, right, state, isDim };
      }
    }
  }
  fillRun();
  context.globalAlpha = 1;
  return [{ lane, pieces, y: top, height: room }];
}
