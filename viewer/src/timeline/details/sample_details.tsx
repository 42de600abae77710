import type { JSX } from "preact";
import { at } from "../../api/common";
import { NotExported } from "../../api/source";
import type { StackDetails } from "../../api/timeline";
import { navigate } from "../../state/address";
import { functionMatches, useSearch } from "../../state/search";
import { type Asked, useAnswer, useSession } from "../../state/session";
import { useStore } from "../../state/store";
import { CallPath } from "../../ui/call_path";
import { duration, instant, shortName } from "../../ui/format";
import { Answered } from "../../ui/states";
import { pickPatch, type SamplePlace, stackFromTile } from "../pick";
import { Facts, Heading, Part, PlaceActions, trackOf } from "./parts";

/** By thread state, the metric in which its call path has a cost. */
const STATE_METRICS = [undefined, "wait_time", "runnable_time"];

function useStack(id: number): Asked<StackDetails> {
  const asked = useAnswer("stack", { id });
  const seen = useStore(stackFromTile);
  if (seen?.stack !== id || !(asked.isLoading || asked.problem instanceof NotExported)) return asked;
  return { isLoading: false, data: { functions: seen.path, path: seen.path.map((_, i) => [i, "", 0]) } };
}

export function SamplePane({ sample, onZoom }: { sample: SamplePlace; onZoom: () => void }): JSX.Element {
  const session = useSession();
  const asked = useStack(sample.stack);
  const search = useSearch();
  const stack = asked.isLoading ? undefined : asked.data;
  const path = stack?.path.map(([place]) => at(stack.functions, place)) ?? [];
  // One that was not clicked was found by the search, or is the leaf's.
  const fn =
    path[sample.row ?? -1] ??
    path.findLast(({ name }) => name.toLowerCase() === search) ??
    path.findLast((one) => functionMatches(search, one)) ??
    path.at(-1);
  return (
    <>
      <Heading title={fn ? shortName(fn) : "Samples"} onClose={() => navigate(pickPatch(undefined))}>
        <PlaceActions place={sample} onZoom={onZoom} />
      </Heading>
      <div class="details-parts">
        <Part title="Values">
          <Facts
            facts={[
              ["Sampled for", `${sample.mayBeCut ? "at least" : "about"} ${duration(sample.dur)}`],
              ["Start", instant(sample.ts, sample.dur / 100)],
              ["Track", trackOf(session, sample)],
              ["Module", fn?.module || "none"],
            ]}
          />
        </Part>
        <Part title="The sample's call path">
          <Answered asked={asked}>
            {(data) => <CallPath {...data} metric={STATE_METRICS[sample.state ?? 0]} />}
          </Answered>
        </Part>
      </div>
    </>
  );
}
