// Agent definitions: Markdown with front matter.
import { parse } from "yaml";
import architect from "./built-in/architect.md?raw";
import developer from "./built-in/developer.md?raw";
import explore from "./built-in/explore.md?raw";
import generalPurpose from "./built-in/general-purpose.md?raw";
import llmWhisperer from "./built-in/llm-whisperer.md?raw";
import orchestrator from "./built-in/orchestrator.md?raw";

export interface Definition {
  name: string;
  /** When to use it. The delegating model chooses by this. */
  description: string;
  prompt: string;
  /** Left out, it has all of its parent's workspace tools. */
  tools?: string[];
  /** A size, or `provider/id`. */
  model?: string;
  maxSteps?: number;
}

export const DEFAULT_KIND = "general-purpose";

function parseDefinition(markdown: string): Definition {
  const [, frontMatter = "", ...body] = markdown.split(/^---\r?$/m);
  return { ...parse(frontMatter), prompt: body.join("---").trim() };
}

export const ORCHESTRATOR: Definition = parseDefinition(orchestrator);

export const BUILT_IN_AGENTS: readonly Definition[] = [generalPurpose, explore, architect, developer, llmWhisperer].map(
  parseDefinition,
);
