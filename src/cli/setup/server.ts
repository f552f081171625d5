// Choosing a model of a server that the user runs.
import {
  type Endpoint,
  inspectModel,
  type LocalServer,
  type ModelChoice,
  type ModelSetup,
  type ServerReply,
} from "../../engine/session/index.ts";
import { counted, formatCompact, formatCount, type MenuOption } from "../../protocol/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";
import { askForKey } from "./key.ts";

const TITLES: Record<string, string> = { ollama: "Ollama", lmstudio: "LM Studio", llamacpp: "llama.cpp" };
/** Below this, the prompt and the tools leave an agent little room for files. */
const ROOMY_CONTEXT = 16_000;

const hostOf = ({ baseUrl }: Endpoint): string => new URL(baseUrl).host;
const titleOf = (endpoint: Endpoint): string => TITLES[endpoint.name] ?? hostOf(endpoint);

export async function chooseFromServer(dialogs: Dialogs, models: ModelSetup): Promise<ModelChoice | undefined> {
  for (;;) {
    const replies = await dialogs.during("Looking for Ollama, LM Studio and llama.cpp", (signal) =>
      Promise.all(models.usualServers().map((endpoint) => models.look(endpoint, signal))),
    );
    if (!replies) return undefined;
    const found = replies.flatMap(optionFor);
    if (found.length === 0)
      dialogs.say(`No server answers at ${replies.map(({ endpoint }) => hostOf(endpoint)).join(", ")}.`, "warning");
    const chosen = await dialogs.choose({
      title: "Which server?",
      options: [...found, { value: "url", label: "Another URL" }, { value: "again", label: "Look again" }],
    });
    if (chosen === "again") continue;
    const reply =
      chosen === "url" ? await askForUrl(dialogs, models) : replies.find(({ endpoint }) => endpoint.name === chosen);
    const server = reply && (await unlock(dialogs, models, reply));
    if (!server) return undefined;
    if (server.models.length > 0) return chooseAmong(dialogs, server);
    const way = server.type === "ollama" ? "Get one, as with ollama pull qwen3" : "Load one";
    dialogs.say(`${titleOf(server)} has no model. ${way}, and look again.`, "warning");
  }
}

function optionFor({ endpoint, server, needsKey }: ServerReply): MenuOption[] {
  if (!server && !needsKey) return [];
  const state = server ? counted(server.models.length, "model") : "needs a key";
  return [{ value: endpoint.name, label: titleOf(endpoint), detail: `${state} at ${hostOf(endpoint)}` }];
}

const look = (dialogs: Dialogs, models: ModelSetup, endpoint: Endpoint) =>
  dialogs.during(`Asking ${hostOf(endpoint)} for its models`, (signal) => models.look(endpoint, signal));

async function askForUrl(dialogs: Dialogs, models: ModelSetup, value?: string): Promise<ServerReply | undefined> {
  const typed = await dialogs.ask("The server's URL", { value, placeholder: "http://127.0.0.1:8000/v1" });
  if (!typed) return undefined;
  const endpoint = models.serverAt(typed);
  if (endpoint) {
    const reply = await look(dialogs, models, endpoint);
    if (!reply || reply.server || reply.needsKey) return reply;
    dialogs.say(`${endpoint.baseUrl} cannot be used: ${reply.cause}.`, "bad");
  } else dialogs.say("That is not an http or https URL.", "bad");
  return askForUrl(dialogs, models, typed);
}

/** Asks for a key until the server lists its models. */
async function unlock(
  dialogs: Dialogs,
  models: ModelSetup,
  { endpoint, server }: ServerReply,
): Promise<LocalServer | undefined> {
  if (server) return server;
  const apiKey = await askForKey(dialogs, `${titleOf(endpoint)} needs a key. Paste it`);
  const reply = apiKey && (await look(dialogs, models, { ...endpoint, apiKey }));
  if (!reply) return undefined;
  if (!reply.server) dialogs.say(`It lists no models: ${reply.cause}.`, "bad");
  return unlock(dialogs, models, reply);
}

async function chooseAmong(dialogs: Dialogs, server: LocalServer): Promise<ModelChoice | undefined> {
  const id = await dialogs.choose({
    title: "Which model?",
    search: "filter",
    options: server.models.map(({ id, contextWindow }) => ({
      value: id,
      label: id,
      detail: contextWindow ? `${formatCompact(contextWindow)} context` : undefined,
    })),
  });
  const facts = id && (await dialogs.during(`Loading ${id}`, (signal) => inspectModel(server, id, signal)));
  if (!facts) return undefined;
  if (facts.lacksTools) {
    dialogs.say(`${id} cannot call tools, and an agent needs them. Choose another.`, "bad");
    return chooseAmong(dialogs, server);
  }
  const { name, type, baseUrl, apiKey, slots } = server;
  const { contextWindow } = facts;
  const advice = adviceOn(server, contextWindow);
  if (advice) dialogs.say(advice, "warning");
  return { model: `${name}/${id}`, provider: { type, baseUrl, apiKey, contextWindow, maxRequests: slots } };
}

function adviceOn({ name, type }: LocalServer, contextWindow?: number): string | undefined {
  if (!contextWindow)
    return `The server does not tell this model's context size. Set providers.${name}.contextWindow to it.`;
  if (contextWindow >= ROOMY_CONTEXT) return undefined;
  const way = type === "ollama" ? "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768" : "Give it 32,768 or more";
  return `A context of ${formatCount(contextWindow)} tokens is small for an agent. ${way}, and run flotilla setup again.`;
}
