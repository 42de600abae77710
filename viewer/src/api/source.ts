// Where answers come from: the server, or the page itself if it was exported.
import type { CodeQuestions } from "./code";
import type { DiffQuestions } from "./diff";
import type { FaultQuestions } from "./faults";
import type { ProfileQuestions } from "./profile";
import type { TimelineQuestions } from "./timeline";
import type { WaveQuestions } from "./waves";

/** By name, each question's parameters and answer. */
export type Questions = CodeQuestions &
  DiffQuestions &
  FaultQuestions &
  ProfileQuestions &
  TimelineQuestions &
  WaveQuestions;
export type QuestionName = keyof Questions;
export type Parameters<Name extends QuestionName> = Questions[Name][0];
export type Answer<Name extends QuestionName> = Questions[Name][1];

export class Problem extends Error {
  constructor(
    cause: string,
    readonly remedy: string,
  ) {
    super(cause);
  }

  static of(thrown: unknown): Problem {
    return thrown instanceof Problem ? thrown : new Problem(String(thrown), "Reload the page.");
  }
}

export class Unreachable extends Problem {
  constructor() {
    super("the server does not answer", "Check that 'wavelens view' and any tunnel are still running.");
  }
}

/** An exported page was asked something that it does not hold. */
export class NotExported extends Problem {
  constructor() {
    super("this file does not hold that", "Open the recording itself with 'wavelens view'.");
  }
}

export interface Source {
  /** What an exported page had to thin or turn off. Undefined if there is a server. */
  readonly exportNotes?: string[];
  /** Rejects with a Problem. */
  ask<Name extends QuestionName>(
    name: Name,
    parameters: Parameters<Name>,
    signal?: AbortSignal,
  ): Promise<Answer<Name>>;
}

/** With no `encode`, it is the key that Question::key makes. */
export function questionText(
  name: string,
  parameters: object,
  encode: (text: string) => string = String,
): string {
  const pairs = (Object.entries(parameters) as [string, string | number | undefined][])
    .filter(([, value]) => value !== undefined && value !== "")
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${key}=${encode(String(value))}`);
  return pairs.length === 0 ? name : `${name}?${pairs.join("&")}`;
}

export function unlessError<Reply>(reply: unknown): Reply {
  const { error } = reply as { error?: { cause: string; remedy: string } };
  if (error) throw new Problem(error.cause, error.remedy);
  return reply as Reply;
}
