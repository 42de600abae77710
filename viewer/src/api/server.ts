import {
  type Answer,
  type Parameters,
  Problem,
  type QuestionName,
  questionText,
  type Source,
  unlessError,
  Unreachable,
} from "./source";

export interface Status {
  /** Of the snapshot that answers; 0 while the first is being taken. */
  generation: number;
  task: string;
  share: number;
  has_changed: boolean;
}

/** Those that are asked together go in one request, which matters over a slow tunnel. */
const BATCHED: readonly QuestionName[] = ["tile", "dense"];
const LARGEST_BATCH = 48;

async function post(route: string, body = "", job = "", signal?: AbortSignal): Promise<unknown> {
  let response: Response;
  try {
    response = await fetch(`api/${route}`, {
      method: "POST",
      body,
      signal,
      headers: { "Wavelens-Job": job },
    });
    if (response.ok) return await response.json();
  } catch {
    throw new Unreachable();
  }
  throw new Problem(`the server refused with status ${response.status}`, await response.text());
}

export async function askStatus(route: "status" | "reopen" = "status"): Promise<Status> {
  return unlessError(await post(route));
}

interface Waiting {
  text: string;
  signal?: AbortSignal;
  settle: (reply: Promise<unknown>) => void;
}

export class ServerSource implements Source {
  private waiting: Waiting[] = [];

  async ask<Name extends QuestionName>(
    name: Name,
    parameters: Parameters<Name>,
    signal?: AbortSignal,
  ): Promise<Answer<Name>> {
    const text = questionText(name, parameters, encodeURIComponent);
    return unlessError(
      await (BATCHED.includes(name) ? this.inBatch(text, signal) : this.alone(text, signal)),
    );
  }

  private async alone(text: string, signal?: AbortSignal): Promise<unknown> {
    const job = Math.random().toString(36).slice(2);
    const cancel = (): void => void post("cancel", job).catch(() => undefined);
    signal?.addEventListener("abort", cancel);
    try {
      return ((await post("ask", text, job, signal)) as unknown[])[0];
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  private inBatch(text: string, signal?: AbortSignal): Promise<unknown> {
    if (this.waiting.length === 0) queueMicrotask(() => this.sendBatches());
    return new Promise((settle) => this.waiting.push({ text, signal, settle }));
  }

  private sendBatches(): void {
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, LARGEST_BATCH);
      const controller = new AbortController();
      const abortIfAllAre = (): void => {
        if (batch.every(({ signal }) => signal?.aborted)) controller.abort();
      };
      const replies = post("ask", batch.map(({ text }) => text).join("\n"), "", controller.signal);
      batch.forEach(({ settle, signal }, i) => {
        signal?.addEventListener("abort", abortIfAllAre);
        settle(replies.then((all) => (all as unknown[])[i]));
      });
    }
  }
}
