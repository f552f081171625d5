// The agents that the user keeps in Flotilla's home, for a surface to list and change.

import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  type AgentCatalog,
  type AgentDraft,
  type AgentStore,
  checkAgentName,
  type Definition,
  misuse,
  refusal,
  SIZES,
} from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { keywordIn } from "../../util/index.ts";
import { KindRegistry } from "../agents/index.ts";
import { replacePrivately } from "../os/index.ts";
import {
  AgentFiles,
  agentFileText,
  descriptionIn,
  homeOf,
  type Location,
  MAX_MARKDOWN_BYTES,
  ORCHESTRATOR,
  userHomeOf,
} from "../settings/index.ts";
import { toolNamesWith } from "../tools/index.ts";
import { hashOf } from "../workspace/index.ts";

/** Every sub-agent has these, or they come with delegate_task. */
const IMPLIED = /^(send_message|ask_user|set_concurrency|start_session|\w+_agents?)$/;

const textOf = (file: string): string => new TextDecoder().decode(readFileSync(file));

export class SavedAgents implements AgentStore {
  readonly #folder: string;
  readonly #tools = toolNamesWith([]);
  readonly #kinds: KindRegistry;

  constructor(location: Location) {
    const home = homeOf(location);
    const userHome = userHomeOf(location.env ?? process.env);
    this.#folder = join(home, "agents");
    this.#kinds = new KindRegistry([], new AgentFiles({ home, userHome }, this.#tools), this.#tools);
  }

  catalog(): AgentCatalog {
    this.#kinds.refresh();
    return {
      agents: this.#kinds.all.map((definition) => {
        const { name, description, prompt, tools, model, maxSteps, file, warnings = [] } = definition;
        const listing = { name, description, prompt, tools, model, maxSteps, file, warnings };
        if (!this.#isSaved(definition)) return { ...listing, origin: file ? "other" : "built-in" };
        const text = textOf(definition.file);
        return { ...listing, description: descriptionIn(text) || description, revision: hashOf(text), origin: "saved" };
      }),
      problems: this.#kinds.notes.filter(({ isProblem }) => isProblem).map(({ file, text }) => ({ file, text })),
      tools: this.#tools.filter((tool) => !IMPLIED.test(tool)),
    };
  }

  save(name: string, draft: AgentDraft): void {
    const definition = draft.isNew ? undefined : this.#saved(name);
    const file = definition ? realpathSync(definition.file) : this.#placeFor(name);
    this.#check(draft, definition);
    const before = definition && { definition, text: textOf(file) };
    if (before && draft.revision && draft.revision !== hashOf(before.text))
      throw refusal(`${name} has been changed elsewhere since you opened it. Nothing was saved.`);
    const { depths, bare } = (draft.isNew && draft.copyOf && this.#kinds.get(draft.copyOf)) || {};
    const text = agentFileText(
      { ...draft, name, description: oneLine(draft.description, Infinity), depths, bare },
      before,
    );
    if (Buffer.byteLength(text) > MAX_MARKDOWN_BYTES) throw misuse("An agent can be at most 256 KB. Shorten it.");
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    replacePrivately(file, text);
  }

  remove(name: string): void {
    rmSync(this.#saved(name).file);
  }

  #isSaved(definition: Definition): definition is Definition & { file: string } {
    return definition.file?.startsWith(`${this.#folder}/`) ?? false;
  }

  #saved(name: string): Definition & { file: string } {
    this.#kinds.refresh();
    const found = this.#kinds.find(name);
    if (found && this.#isSaved(found)) return found;
    throw refusal(
      found ? `${found.name} cannot be changed here. Copy it.` : `No saved agent is called ${oneLine(name, 64)}.`,
    );
  }

  #placeFor(name: string): string {
    checkAgentName(name);
    const file = join(this.#folder, `${name}.md`);
    this.#kinds.refresh();
    if (name === ORCHESTRATOR.name || this.#kinds.find(name) || existsSync(file))
      throw refusal(`There is already an agent called ${name}. Choose another name.`);
    return file;
  }

  #check({ description, prompt, tools, model }: AgentDraft, before?: Definition): void {
    if (!description.trim()) throw misuse("The description is empty. The delegating model chooses an agent by it.");
    if (!prompt.trim()) throw misuse("The prompt is empty. Say what the agent does, and how.");
    const unknown = tools?.find((tool) => !this.#tools.includes(tool));
    if (unknown !== undefined) throw misuse(`There is no tool called ${oneLine(unknown, 60)}.`);
    if (model && model !== before?.model && !keywordIn(SIZES, model) && !/^[^\s/]+\/\S+$/.test(model))
      throw misuse(`The model must be ${SIZES.join(", ")} or provider/id.`);
  }
}
