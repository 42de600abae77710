import type { CriticalPath } from "../api/timeline";
import { useParameter } from "../state/address";
import { type Asked, useAnswer, useSession } from "../state/session";
import { lengthOf } from "./scale";
import { useWindow } from "./window";

export const useShowsCriticalPath = (): boolean => useParameter("critical") !== undefined;

/** Nothing unless it is to be shown. A long one is asked for again, in more detail, around the window. */
export function useCriticalPath(): Asked<CriticalPath> {
  const hasServer = useSession().source.exportNotes === undefined;
  const shown = useWindow();
  const whole = useAnswer("critical_path", useShowsCriticalPath() ? {} : undefined);
  // Round times, so that most moves ask nothing new.
  const step = 2 ** Math.ceil(Math.log2(Math.max(lengthOf(shown) / 2, 1)));
  const around = { from: Math.floor(shown.from / step) * step, to: Math.ceil(shown.to / step) * step };
  const part = useAnswer("critical_path", hasServer && whole.data?.is_exact === false ? around : undefined);
  return part.data && !part.isLoading ? part : whole;
}
