// The built-in kinds of agent.
import type { Definition } from "../../protocol/index.ts";
import { type Field, listOf, mapOf, splitFrontMatter, wordsOf } from "./agent-files/front-matter.ts";
import answer from "./built-in/answer.md?raw";
import architect from "./built-in/architect.md?raw";
import build from "./built-in/build.md?raw";
import developer from "./built-in/developer.md?raw";
import explore from "./built-in/explore.md?raw";
import generalPurpose from "./built-in/general-purpose.md?raw";
import github from "./built-in/github.md?raw";
import llmWhisperer from "./built-in/llm-whisperer.md?raw";
import orchestrator from "./built-in/orchestrator.md?raw";
import research from "./built-in/research.md?raw";

export const DEFAULT_KIND = "general-purpose";

const READERS: Record<string, (field: Field) => unknown> = {
  name: wordsOf,
  description: wordsOf,
  tools: listOf,
  maxsteps: (field) => Number(wordsOf(field)),
  depths: mapOf,
};

function parseDefinition(markdown: string): Definition {
  const { fields, body } = splitFrontMatter(markdown, new Set(Object.keys(READERS)));
  const read = Object.fromEntries(fields.map((field) => [field.written, READERS[field.key]?.(field)]));
  return { ...read, prompt: body } as Definition;
}

export const ORCHESTRATOR: Definition = parseDefinition(orchestrator);

export const BUILT_IN_AGENTS: readonly Definition[] = [
  generalPurpose,
  explore,
  architect,
  developer,
  llmWhisperer,
  research,
  github,
  build,
]
  .map(parseDefinition)
  .concat({ ...parseDefinition(answer), bare: true });
