// Text and helpers for choosing a model, shared by the terminal and the web app.
import { type Endpoint, isKey, type ModelChoice, type ModelSetup, type ServerReply } from "../../engine/index.ts";
import { formatCount } from "../../text/index.ts";

export const PROVIDERS: readonly Record<"value" | "label" | "site", string>[] = [
  { value: "anthropic", label: "Anthropic", site: "console.anthropic.com" },
  { value: "openai", label: "OpenAI", site: "platform.openai.com/api-keys" },
  { value: "google", label: "Google", site: "aistudio.google.com/apikey" },
  { value: "openrouter", label: "OpenRouter", site: "openrouter.ai/keys" },
];

export const NOT_A_KEY = "That is not a key: a key has only plain characters, and no spaces.";
export const NOT_A_URL = "That is not an http or https URL. Write it like http://127.0.0.1:8000/v1.";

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

/** Why a server that wants a key has turned a request away. */
export const keyProblem = (endpoint: Endpoint): string =>
  `${titleOf(endpoint)} ${endpoint.apiKey ? "refused the key" : "needs a key"}.`;

export const noAnswer = (model: string, cause: string): string => `${model} did not answer: ${cause}.`;

export const unusableServer = (cause?: string): string => `The server cannot be used: ${cause}.`;

/** Why an edit of a saved server failed its check. */
export function editProblem(saved: Endpoint, { endpoint, cause, needsKey }: ServerReply): string {
  if (!needsKey) return unusableServer(cause);
  const isWithheld = saved.apiKey && !endpoint.apiKey && saved.baseUrl !== endpoint.baseUrl;
  return `${keyProblem(endpoint)}${isWithheld ? " The saved key is never sent to a new address, so enter it again." : ""}`;
}

/** What the user should know about the context of a local server's model, once the choice is saved. */
export function adviceOn(models: ModelSetup, { model, provider, reported }: ModelChoice): string | undefined {
  if (!reported) return undefined;
  const { tokens, setting } = models.contextOf(model);
  const told = reported.contextWindow;
  // A session asks Ollama for the size itself.
  if (!tokens && provider.type === "ollama") return undefined;
  if (!tokens) return `The server does not tell this model's context size. Set ${setting} to it.`;
  if (told && told !== tokens)
    return `Your settings give this model a context of ${formatCount(tokens)} tokens, and that stays. To use the ${formatCount(told)} that the server reports, remove ${setting} and choose the model again.`;
  if (!told || told >= ROOMY_CONTEXT) return undefined;
  const way = provider.type === "ollama" ? "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768" : "Give it 32,768 or more";
  return `A context of ${formatCount(told)} tokens is small for an agent. ${way}, and choose the model again.`;
}
