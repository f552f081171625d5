// Choosing a model of a server that the user runs.
import {
  type Endpoint,
  inspectModel,
  type LocalServer,
  type ModelChoice,
  type ModelSetup,
  type ServerReply,
} from "../../engine/index.ts";
import type { MenuOption } from "../../protocol/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";
import { counted, formatCompact } from "../../text/index.ts";
import { askForKey } from "./key.ts";
import { adviceOn, choiceOf, hostOf, lacksTools, NOT_A_URL, titleOf } from "./shared.ts";

export async function chooseFromServer(dialogs: Dialogs, models: ModelSetup): Promise<ModelChoice | undefined> {
  for (;;) {
    const replies = await dialogs.during("Looking for Ollama, LM Studio and llama.cpp", (signal) =>
      Promise.all(models.usualServers().map((endpoint) => models.inspect(endpoint, signal))),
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
    const unlocked = reply && (await unlock(dialogs, models, reply));
    if (!unlocked) return undefined;
    const { server } = unlocked;
    if (!server) continue;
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

const inspect = (dialogs: Dialogs, models: ModelSetup, endpoint: Endpoint) =>
  dialogs.during(`Asking ${hostOf(endpoint)} for its models`, (signal) => models.inspect(endpoint, signal));

async function askForUrl(dialogs: Dialogs, models: ModelSetup, value?: string): Promise<ServerReply | undefined> {
  const typed = await dialogs.ask("The server's URL", { value, placeholder: "http://127.0.0.1:8000/v1" });
  if (!typed) return undefined;
  const endpoint = models.serverAt(typed);
  if (endpoint) {
    const reply = await inspect(dialogs, models, endpoint);
    if (!reply || reply.server || reply.needsKey) return reply;
    dialogs.say(`${endpoint.baseUrl} cannot be used: ${reply.cause}.`, "bad");
  } else dialogs.say(NOT_A_URL, "bad");
  return askForUrl(dialogs, models, typed);
}

/** Asks for a key for as long as the server wants another. */
async function unlock(dialogs: Dialogs, models: ModelSetup, latest: ServerReply): Promise<ServerReply | undefined> {
  if (!latest.needsKey) return latest;
  const { endpoint } = latest;
  const apiKey = await askForKey(dialogs, `${titleOf(endpoint)} needs a key. Paste it`);
  const reply = apiKey && (await inspect(dialogs, models, { ...endpoint, apiKey }));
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
  const info = id && (await dialogs.during(`Loading ${id}`, (signal) => inspectModel(server, id, signal)));
  if (!info) return undefined;
  if (info.lacksTools) {
    dialogs.say(lacksTools(id), "bad");
    return chooseAmong(dialogs, server);
  }
  const advice = adviceOn(server, info.contextWindow);
  if (advice) dialogs.say(advice, "warning");
  return choiceOf(server, id, info.contextWindow);
}
