// Text and helpers for choosing a model, shared by the terminal and the web app.
import { type Endpoint, isKey, type LocalServer, type ModelChoice } from "../../engine/index.ts";
import { formatCount } from "../../text/index.ts";

export const PROVIDERS: readonly Record<"value" | "label" | "site", string>[] = [
  { value: "anthropic", label: "Anthropic", site: "console.anthropic.com" },
  { value: "openai", label: "OpenAI", site: "platform.openai.com/api-keys" },
  { value: "google", label: "Google", site: "aistudio.google.com/apikey" },
  { value: "openrouter", label: "OpenRouter", site: "openrouter.ai/keys" },
];

export const NOT_A_KEY = "That is not a key: a key has only plain characters, and no spaces.";
export const NOT_A_URL = "That is not an http or https URL.";

const TITLES: Record<string, string> = { ollama: "Ollama", lmstudio: "LM Studio", llamacpp: "llama.cpp" };
/** Below this, the prompt and the tools leave an agent little room for files. */
const ROOMY_CONTEXT = 16_000;

export const hostOf = ({ baseUrl }: Endpoint): string => new URL(baseUrl).host;
export const titleOf = (endpoint: Endpoint): string => TITLES[endpoint.name] ?? hostOf(endpoint);
export const lacksTools = (id: string): string => `${id} cannot call tools, and an agent needs them. Choose another.`;

/** Takes the key out of a line such as `export NAME="key"`, too. */
export function keyIn(pasted: string): string | undefined {
  const key = pasted
    .trim()
    .replace(/^(export\s+)?[A-Z_]+_KEY=/, "")
    .replace(/^(["'])(.*)\1$/, "$2");
  return isKey(key) ? key : undefined;
}

export const choiceOf = (
  { name, type, baseUrl, apiKey, slots }: LocalServer,
  id: string,
  contextWindow?: number,
): ModelChoice => ({
  model: `${name}/${id}`,
  provider: { type, baseUrl, apiKey, contextWindow, maxRequests: slots },
});

export function adviceOn({ name, type }: LocalServer, contextWindow?: number): string | undefined {
  if (!contextWindow)
    return `The server does not tell this model's context size. Set providers.${name}.contextWindow to it.`;
  if (contextWindow >= ROOMY_CONTEXT) return undefined;
  const way = type === "ollama" ? "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768" : "Give it 32,768 or more";
  return `A context of ${formatCount(contextWindow)} tokens is small for an agent. ${way}, and choose the model again.`;
}
