// Choosing a model of a server that the user runs.
import type { Endpoint, LocalServer, ModelChoice, ModelSetup, ServerReply } from "../../engine/index.ts";
import type { MenuOption } from "../../protocol/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";
import { counted, formatCompact } from "../../text/index.ts";
import { askForKey } from "./key.ts";
import { hostOf, keyProblem, lacksTools, NOT_A_URL, noAnswer, titleOf } from "./shared.ts";

const AFTER_A_FAILURE = [
  { value: "other", label: "Choose another model" },
  { value: "retry", label: "Try it again" },
  { value: "save", label: "Save it anyway" },
];

export async function chooseFromServer(dialogs: Dialogs, models: ModelSetup): Promise<ModelChoice | undefined> {
  for (;;) {
    const replies = await dialogs.during("Looking for Ollama, LM Studio and llama.cpp", (signal) =>
      Promise.all(models.knownServers().map((endpoint) => models.inspect(endpoint, signal))),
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
    if (server.models.length > 0) return chooseAmong(dialogs, models, server);
    const way = server.type === "ollama" ? "Get one, as with ollama pull qwen3" : "Load one";
    dialogs.say(`${titleOf(server)} has no model. ${way}, and look again.`, "warning");
  }
}

function optionFor({ endpoint, server, needsKey }: ServerReply): MenuOption[] {
  if (!server && !needsKey) return [];
  const locked = endpoint.apiKey ? "refuses the saved key" : "needs a key";
  const state = server ? counted(server.models.length, "model") : locked;
  return [{ value: endpoint.name, label: titleOf(endpoint), detail: `${state} at ${hostOf(endpoint)}` }];
}

export const inspect = (dialogs: Dialogs, models: ModelSetup, endpoint: Endpoint): Promise<ServerReply | undefined> =>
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

const askForServerKey = (dialogs: Dialogs, endpoint: Endpoint) =>
  askForKey(dialogs, `${keyProblem(endpoint)} Paste ${endpoint.apiKey ? "another" : "it"}`);

/** Asks for a key for as long as the server wants another. */
async function unlock(dialogs: Dialogs, models: ModelSetup, latest: ServerReply): Promise<ServerReply | undefined> {
  if (!latest.needsKey) return latest;
  const { endpoint } = latest;
  const apiKey = await askForServerKey(dialogs, endpoint);
  const reply = apiKey && (await inspect(dialogs, models, { ...endpoint, apiKey }));
  if (!reply) return undefined;
  if (!reply.server && !reply.needsKey) dialogs.say(`It lists no models: ${reply.cause}.`, "bad");
  return unlock(dialogs, models, reply);
}

async function chooseAmong(
  dialogs: Dialogs,
  models: ModelSetup,
  server: LocalServer,
): Promise<ModelChoice | undefined> {
  const id = await dialogs.choose({
    title: "Which model?",
    search: "filter",
    options: server.models.map(({ id, contextWindow }) => ({
      value: id,
      label: id,
      detail: contextWindow ? `${formatCompact(contextWindow)} context` : undefined,
    })),
  });
  return id ? tryModel(dialogs, models, server, id) : undefined;
}

async function tryModel(
  dialogs: Dialogs,
  models: ModelSetup,
  server: LocalServer,
  id: string,
): Promise<ModelChoice | undefined> {
  const trial = await dialogs.during(`Loading ${id} and trying it with one short request`, (signal) =>
    models.tryModel(server, id, signal),
  );
  if (!trial) return undefined;
  const { choice, failure } = trial;
  if (!choice) {
    dialogs.say(lacksTools(id), "bad");
    return chooseAmong(dialogs, models, server);
  }
  if (!failure) return choice;
  // A server may list its models to anyone, and want a key only for a chat.
  if (failure.class === "credential") {
    const apiKey = await askForServerKey(dialogs, server);
    return apiKey ? tryModel(dialogs, models, { ...server, apiKey }, id) : undefined;
  }
  dialogs.say(noAnswer(id, failure.cause), "bad");
  const next = await dialogs.choose({ title: "What now?", options: AFTER_A_FAILURE });
  if (next === "other") return chooseAmong(dialogs, models, server);
  if (next === "retry") return tryModel(dialogs, models, server, id);
  return next ? choice : undefined;
}
