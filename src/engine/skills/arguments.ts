// The placeholders of a skill. An argument is put in once, and stays text.
import { fillCommand } from "../map/index.ts";
import type { Skill } from "../settings/index.ts";

const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d+)(?!\d|[,.]\d)|(ARGUMENTS)\b|\{(CLAUDE_SKILL_DIR)\})/g;

/** With a shell's quoting. A lone apostrophe, as in prose, is a letter. */
const wordsIn = (text: string): string[] =>
  (text.match(/(?:"[^"]*"|(?<!\w)'[^']*'|\\.|\S)+/gs) ?? []).map((word) =>
    word.replace(/"([^"]*)"|(?<!\w)'([^']*)'|\\(.)/gs, (_, double, single, escaped) => double ?? single ?? escaped),
  );

export class Arguments {
  /** Some placeholder has taken them. */
  areUsed = false;
  readonly text: string;
  readonly #words: string[];
  readonly #folder: string;
  /** Claude Code now counts from 0. A file with no `$0` is from when it counted from 1. */
  readonly #first: number;

  constructor({ body, folder }: Skill, text: string) {
    this.text = text;
    this.#words = wordsIn(text);
    this.#folder = folder;
    const hasZero = [...body.matchAll(PLACEHOLDER)].some(([whole]) => whole === "$0");
    this.#first = hasZero ? 0 : 1;
  }

  inText(template: string): string {
    return this.#fill(
      template,
      (value) => value,
      () => this.text,
    );
  }

  /** Each argument is one word, whatever is in it. */
  inCommand(template: string): string {
    const values: string[] = [];
    const mark = (value: string) => `{{${values.push(value) - 1}}}`;
    const plain = template.replace(/\{\{[^{}\n]+\}\}/g, "\\$&");
    const marked = this.#fill(plain, mark, () => this.#words.map(mark).join(" "));
    return fillCommand(marked, (index) => values[Number(index)] ?? "", "its command");
  }

  /** One that has no argument stays as it is, since it may be a price. */
  #fill(template: string, one: (value: string) => string, all: () => string): string {
    return template.replace(PLACEHOLDER, (whole, escaped, indexed, numbered, everything, folder) => {
      if (escaped) return whole.slice(1);
      if (folder) return one(this.#folder);
      const word = this.#words[indexed ? Number(indexed) : Number(numbered) - this.#first];
      this.areUsed ||= Boolean(everything) || word !== undefined;
      return everything ? all() : word === undefined ? whole : one(word);
    });
  }
}
