// The kinds of agent that a session knows: the built-in ones, a program's, and those in files.

import { type Definition, kindName, misuse, type OwnDefinition, refusal } from "../../protocol/index.ts";
import { counted, didYouMean, firstFew, oneLine } from "../../text/index.ts";
import { isOnServer } from "../policy/index.ts";
import { type AgentFile, type AgentFiles, BUILT_IN_AGENTS, type FileNote, ORCHESTRATOR } from "../settings/index.ts";

/** Of the kinds in files, the system prompt describes as many as fit in this many bytes. */
const ROOM_IN_PROMPT = 1800;
const MAX_FOUND = 20;

const lineOf = ({ name, description }: Definition, length: number): string =>
  `- ${name}: ${oneLine(description, length)}`;

/** Users may have had an agent called `answer` before it was built in. */
const isReplaceable = ({ bare }: Definition): boolean => bare === true;

export class KindRegistry {
  all: readonly Definition[] = [];
  notes: readonly FileNote[] = [];
  /** The list for a system prompt. */
  promptList = "";
  readonly #fixed: Definition[] = BUILT_IN_AGENTS.filter((kind) => !isReplaceable(kind));
  readonly #files: AgentFiles;
  #found?: readonly AgentFile[];
  #unlisted: readonly Definition[] = [];

  constructor(own: readonly OwnDefinition[], files: AgentFiles, toolNames: readonly string[]) {
    for (const each of own) this.#fixed.push(adopt(each, this.#fixed, toolNames));
    this.#files = files;
    this.refresh();
  }

  /** Takes in what has changed on disk. */
  refresh(): void {
    const found = this.#files.scan();
    if (found.length === this.#found?.length && found.every((each, index) => each === this.#found?.[index])) return;
    const kinds = new Map(this.#fixed.map((definition) => [definition.name, definition]));
    this.notes = found.flatMap((each) => this.#add(kinds, each));
    const builtIn = BUILT_IN_AGENTS.filter((kind) => (kinds.get(kind.name) ?? kind) === kind);
    this.all = [...new Set([...builtIn, ...kinds.values()])];
    this.#found = found;
    this.#describe();
  }

  find(kind: string): Definition | undefined {
    const name = kindName(kind);
    return this.all.find((definition) => definition.name === name);
  }

  get(kind: string): Definition {
    const found = this.find(kind);
    if (found) return found;
    const names = this.all.map(({ name }) => name);
    const unread = this.notes.find(
      ({ file, isProblem }) => isProblem && file.toLowerCase().endsWith(`/${kind.toLowerCase()}.md`),
    );
    if (unread) throw refusal(`${unread.file} ${unread.text}.`);
    throw refusal(
      `There is no kind of agent called "${oneLine(kind, 60)}".${didYouMean(kind, names)} The kinds are: ${firstFew(names, MAX_FOUND)}.`,
    );
  }

  /** The kinds that match most of the words. With none, the names that the prompt has no room for. */
  search(query?: string): string {
    if (!query)
      return this.#unlisted.length > 0 ? `More kinds: ${this.#unlisted.map(({ name }) => name).join(", ")}` : "";
    const words = query
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
    const scoreOf = ({ name, description }: Definition) =>
      words.reduce(
        (sum, word) => sum + (name.includes(word) ? 2 : Number(description.toLowerCase().includes(word))),
        0,
      );
    const matches = this.all
      .filter((kind) => !kind.unlisted && scoreOf(kind) > 0)
      .sort((a, b) => scoreOf(b) - scoreOf(a));
    return (
      matches
        .slice(0, MAX_FOUND)
        .map((kind) => lineOf(kind, 300))
        .join("\n") || "No kind matches. Try other words."
    );
  }

  #add(kinds: Map<string, Definition>, found: AgentFile): FileNote[] {
    const { file } = found;
    if ("problem" in found) return [{ file, text: `is not loaded: ${found.problem}`, isProblem: true }];
    let { definition } = found;
    const warnings = [...(definition.warnings ?? [])];
    if ([ORCHESTRATOR, ...this.#fixed].some(({ name }) => name === definition.name)) {
      warnings.push(`the built-in ${definition.name} cannot be replaced, so this one is ${definition.name}-custom`);
      definition = { ...definition, name: `${definition.name}-custom` };
    }
    const nearer = kinds.get(definition.name)?.file;
    if (nearer) return [{ file, text: `is not used: ${nearer} has the same name`, isProblem: false }];
    kinds.set(definition.name, definition);
    return warnings.length > 0 ? [{ file, text: `is loaded, but ${warnings.join("; ")}`, isProblem: false }] : [];
  }

  #describe(): void {
    const offered = this.all.filter(({ file, unlisted }) => file && !unlisted);
    const length = Math.max(80, Math.min(300, Math.floor(ROOM_IN_PROMPT / offered.length) - 30));
    let room = ROOM_IN_PROMPT;
    const described = offered.filter((kind) => {
      room -= Buffer.byteLength(lineOf(kind, length));
      return room >= 0;
    });
    this.#unlisted = offered.slice(described.length);
    const more = `There are ${counted(this.#unlisted.length, "more kind")}: list_agents finds them.`;
    this.promptList = [
      ...this.all.flatMap((kind) => (kind.file ? [] : lineOf(kind, 300))),
      ...described.map((kind) => lineOf(kind, length)),
      ...(this.#unlisted.length > 0 ? [more] : []),
    ].join("\n");
  }
}

function adopt(own: OwnDefinition, known: readonly Definition[], toolNames: readonly string[]): Definition {
  const { name = "", description, prompt, tools, model, maxSteps } = own;
  if (!/^[a-z][\w-]{0,63}$/i.test(name) || !description || !prompt)
    throw misuse(`The agent "${oneLine(name, 64)}" needs a name of one word, a description and a prompt.`);
  if ([ORCHESTRATOR, ...known].some((other) => other.name === name.toLowerCase()))
    throw misuse(`There is already an agent called ${name}.`);
  const unknown = tools?.find((tool) => !toolNames.includes(tool) && !isOnServer(tool, toolNames));
  if (unknown)
    throw misuse(
      `The agent ${name} lists a tool that does not exist: ${unknown}. The tools are: ${toolNames.join(", ")}.`,
    );
  return { name: name.toLowerCase(), description, prompt, tools, model, maxSteps };
}
