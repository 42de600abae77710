import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { NotExported, type Problem, type Source } from "../api/source";
import { useSession } from "../state/session";
import { sentence } from "../ui/format";
import { TileCache, type TileKind } from "./tile_cache";

/** Drawing a part of the tiles delays the rest, so it is done only if they are slow. */
const PATIENCE_MS = 150;

/** Renders again when tiles come, at most once for each frame of the screen. */
export function useTiles<Series extends object, Data>(
  kindOf: (source: Source) => TileKind<Series, Data>,
): TileCache<Series, Data> {
  const { source, layout } = useSession();
  const cache = useMemo(() => new TileCache(layout, kindOf(source)), [layout, source, kindOf]);
  const [, setRevision] = useState(0);
  useLayoutEffect(() => {
    let frame = 0;
    let timer: number | undefined;
    const cancel = (): void => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
      timer = undefined;
    };
    const render = (): void => {
      cancel();
      // Scrolling may well have drawn them by then.
      frame = requestAnimationFrame(() => cache.isStale && setRevision(cache.revision.value));
    };
    const stop = cache.revision.listen(() => {
      if (cache.isFilling) timer ??= setTimeout(render, PATIENCE_MS);
      else render();
    });
    return () => {
      stop();
      cancel();
      cache.inFrame(() => undefined);
    };
  }, [cache]);
  return cache;
}

/** It lies over what could still be drawn. */
export function TileProblem({ problem, onRetry }: { problem: Problem; onRetry: () => void }): JSX.Element {
  return (
    <div class="timeline-notice tile-problem" role="alert">
      <strong>{sentence(problem.message)}</strong> {problem.remedy}{" "}
      {!(problem instanceof NotExported) && <button onClick={onRetry}>Try again</button>}
    </div>
  );
}
