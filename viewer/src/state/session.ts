import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Run } from "../api/common";
import {
  type Answer,
  type Parameters,
  Problem,
  type QuestionName,
  questionText,
  type Source,
} from "../api/source";
import type { Layout } from "../api/timeline";
import { Store } from "./store";

/** One snapshot of the recording. All below it is mounted anew when a later one replaces it. */
export interface Session {
  source: Source;
  run: Run;
  layout: Layout;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("there is no session");
  return session;
}

/** How many answers are awaited. */
export const awaited = new Store(0);

export function counted(source: Source): Source {
  return {
    exportNotes: source.exportNotes,
    ask(name, parameters, signal) {
      awaited.set(awaited.value + 1);
      return source.ask(name, parameters, signal).finally(() => awaited.set(awaited.value - 1));
    },
  };
}

export interface Asked<Data> {
  /** While `isLoading`, the answer to the question before, so that the view does not flash. */
  data?: Data;
  problem?: Problem;
  isLoading: boolean;
  retry?: () => void;
}

/** Asks whenever the parameters change, and takes the last question back. With none it asks nothing. */
export function useAnswer<Name extends QuestionName>(
  name: Name,
  parameters: Parameters<Name> | undefined,
): Asked<Answer<Name>> {
  const { source } = useSession();
  const key = parameters && questionText(name, parameters, encodeURIComponent);
  const latest = useRef(parameters);
  latest.current = parameters;
  const [result, setResult] = useState<{ key?: string; data?: Answer<Name>; problem?: Problem }>({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (!latest.current) return;
    const controller = new AbortController();
    const { signal } = controller;
    source.ask(name, latest.current, signal).then(
      (data) => signal.aborted || setResult({ key, data }),
      (thrown) => signal.aborted || setResult({ key, problem: Problem.of(thrown) }),
    );
    return () => controller.abort();
  }, [source, name, key, attempt]);
  if (key === undefined) return { isLoading: false };
  return result.key === key
    ? { ...result, isLoading: false, retry: () => setAttempt(attempt + 1) }
    : { data: result.data, isLoading: true };
}
