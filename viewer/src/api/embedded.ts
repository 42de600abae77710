import {
  type Answer,
  NotExported,
  type Parameters,
  type QuestionName,
  questionText,
  type Source,
  unlessError,
} from "./source";

/** The answers in an exported page: gzip in base64, of lines that are in turn a key and its answer, as JSON. */
export class EmbeddedSource implements Source {
  readonly exportNotes: string[];

  private constructor(private readonly answers: Map<string, string>) {
    this.exportNotes = JSON.parse(answers.get("notes") ?? "[]") as string[];
  }

  static async unpack(base64: string): Promise<EmbeddedSource> {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    const lines = (await new Response(stream).text()).split("\n");
    const answers = new Map<string, string>();
    for (let i = 0; i + 1 < lines.length; i += 2)
      answers.set(JSON.parse(lines[i] ?? "") as string, lines[i + 1] ?? "");
    return new EmbeddedSource(answers);
  }

  ask<Name extends QuestionName>(name: Name, parameters: Parameters<Name>): Promise<Answer<Name>> {
    return Promise.resolve(this.answers.get(questionText(name, parameters))).then((json) => {
      if (json === undefined) throw new NotExported();
      return unlessError(JSON.parse(json));
    });
  }
}
