import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { NotExported, type Problem, type Source } from "../api/source";
import { useSession } from "../state/session";
import { sentence } from "../ui/format";
import { TileCache, type TileKind } from "./tile_cache";

/** Renders again when tiles come, at most once for each frame of the screen. */
export function useTiles<Series extends object, Data>(
  kindOf: (source: Source) => TileKind<Series, Data>,
): TileCache<Series, Data> {
  const { source, layout } = useSession();
  const cache = useMemo(() => new TileCache(layout, kindOf(source)), [layout, source, kindOf]);
  const [, setRevision] = useState(0);
  useLayoutEffect(() => {
    let frame = 0;
    const stop = cache.revision.listen(() => {
      cancelAnimationFrame(frame);
      // Scrolling may well have drawn them by then.
      frame = requestAnimationFrame(() => cache.isStale && setRevision(cache.revision.value));
    });
    return () => {
      stop();
      cancelAnimationFrame(frame);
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
