// Gets from a blank page to a session, and from one snapshot of a growing recording to the next.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Run } from "../api/common";
import { EmbeddedSource } from "../api/embedded";
import { askStatus, ServerSource, type Status } from "../api/server";
import { Problem, type Source } from "../api/source";
import { navigate, parameter, type Patch } from "../state/address";
import { idsIn, idsText } from "../state/selection";
import { awaited, counted, type Session, SessionContext } from "../state/session";
import { sentence } from "../ui/format";
import { Failure } from "../ui/states";
import { App } from "./app";

const OPENING_POLL_MS = 40;
const BUSY_POLL_MS = 400;
const LIVE_POLL_MS = 1000;

async function startSession(plain: Source): Promise<Session> {
  const source = counted(plain);
  const [run, layout] = await Promise.all([source.ask("run", {}), source.ask("layout", {})]);
  document.title = `${run.name} – wavelens`;
  return { source, run, layout };
}

/** Ids change as a recording grows. */
function carryAddress(before: Run, after: Run): void {
  const ids = new Map(after.tracks.map((track, id) => [track.key, id]));
  const patch: Patch = { span: undefined, sample: undefined };
  for (const key of ["tracks", "pinned", "toggled"] as const) {
    const old = [...idsIn(parameter(key), before.tracks.length)];
    patch[key] = idsText(old.flatMap((id) => ids.get(before.tracks[id]?.key ?? "") ?? []));
  }
  navigate(patch, "replace");
}

interface Opening {
  session?: Session;
  generation?: number;
  status?: Status;
  problem?: Problem;
}

/** Asks for the status while there is a reason to: the opening, a slow answer, a live recording, or the user coming back. */
async function followServer(show: (opening: Opening) => void): Promise<never> {
  let opening: Opening = {};
  let isBack = true;
  addEventListener("focus", () => (isBack = true));
  for (;;) {
    const { session } = opening;
    if (!session || session.run.is_unfinished || awaited.value > 0 || isBack || opening.status?.has_changed) {
      isBack = false;
      try {
        const status = await askStatus();
        opening = { ...opening, status, problem: undefined };
        if (status.generation !== 0 && status.generation !== opening.generation) {
          const next = await startSession(new ServerSource());
          if (session) carryAddress(session.run, next.run);
          opening = { session: next, generation: status.generation, status };
        }
      } catch (thrown) {
        opening = { ...opening, status: undefined, problem: Problem.of(thrown) };
      }
      show(opening);
    } else if (opening.status) {
      show((opening = { ...opening, status: undefined }));
    }
    const isIdle = opening.problem ?? (opening.session?.run.is_unfinished && awaited.value === 0);
    await new Promise((wake) =>
      setTimeout(wake, isIdle ? LIVE_POLL_MS : opening.session ? BUSY_POLL_MS : OPENING_POLL_MS),
    );
  }
}

function Activity({ status }: { status: Status }): JSX.Element {
  return (
    <>
      <div>{sentence(status.task || "opening the recording")}..</div>
      <progress value={status.share} />
    </>
  );
}

export function Opener(): JSX.Element {
  const [{ session, generation, status, problem }, show] = useState<Opening>({});
  useEffect(() => {
    const packed = document.getElementById("answers")?.textContent;
    if (!packed) return void followServer(show);
    EmbeddedSource.unpack(packed)
      .then(startSession)
      .then(
        (started) => show({ session: started }),
        () => show({ problem: new Problem("this file is damaged", "Copy it again, or export it again.") }),
      );
  }, []);
  if (problem && !session) return <Failure problem={problem} />;
  if (!session)
    return (
      <div class="state late" role="status">
        {status ? <Activity status={status} /> : "Opening…"}
      </div>
    );
  return (
    <SessionContext.Provider value={session}>
      <App key={generation} hasChanged={status?.has_changed ?? false} />
      {status?.task && awaited.value > 0 && (
        <div class="activity" role="status">
          <Activity status={status} />
        </div>
      )}
    </SessionContext.Provider>
  );
}
