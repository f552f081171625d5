// The menu of /model: the models that the settings name, and those that the user's own servers list.
import type { Menu } from "../../../protocol/index.ts";
import { formatCompact } from "../../../text/index.ts";
import { messageOf } from "../../../util/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { inspectServer } from "../../models/index.ts";
import {
  isOwnServer,
  reportedWindow,
  saveSettings,
  splitModelName,
  userSettingsPath,
  withModel,
} from "../../settings/index.ts";

/** A server that is silent for longer is left out, so that the menu opens quickly. */
const LISTING_MS = 1500;

export async function modelMenu(services: SessionServices): Promise<Menu> {
  const { setup, ledger } = services;
  // A script is shown no menu, so no server is asked on its behalf.
  const served = ledger.broadcast.isAttended ? await servedModels(services) : [];
  const known = setup.models.known(ledger.state).map(({ model: { name, contextWindow }, sizes }, index) => ({
    name,
    contextWindow,
    notes: [...(index === 0 ? ["in use"] : []), ...sizes],
  }));
  const others = served.filter(({ name }) => !known.some((each) => each.name === name));
  const options = [...known, ...others.map((each) => ({ ...each, notes: [] }))].map(
    ({ name, contextWindow, notes }) => ({
      value: name,
      label: name,
      detail: [...notes, ...(contextWindow ? [`${formatCompact(contextWindow)} context`] : [])].join(", "),
    }),
  );
  return { title: "Choose the model, or type any provider/id", command: "/model", options, search: "free" };
}

async function servedModels({
  setup: { models },
  ledger,
}: SessionServices): Promise<{ name: string; contextWindow?: number }[]> {
  const named = models.known(ledger.state).map(({ model }) => splitModelName(model.name).provider);
  // Ollama counts as configured on every machine, so it is asked only if the settings or the session name it.
  const servers = [...models.providers.values()]
    .filter(isOwnServer)
    .filter(({ name, isImplied }) => !isImplied || named.includes(name));
  const signal = AbortSignal.timeout(LISTING_MS);
  const lists = servers.map(async (server) => {
    const listing = await inspectServer(server, signal).catch(() => undefined);
    return (listing?.models ?? []).map(({ id, contextWindow: reported }) => ({
      name: `${server.name}/${id}`,
      contextWindow: withModel(server, id).contextWindow ?? reported,
    }));
  });
  return (await Promise.all(lists)).flat();
}

/** If the settings do not give the context of a model on the user's own server, saves the one that the server reports. */
export async function saveReportedWindow({ setup, ledger, agents }: SessionServices, name: string): Promise<void> {
  const { provider, id } = splitModelName(name);
  const server = setup.models.providers.get(provider);
  // Ollama is asked before the first request anyway.
  if (!server || !isOwnServer(server) || server.type === "ollama") return;
  if (!ledger.broadcast.isAttended || withModel(server, id).contextWindow) return;
  // Beside a provider from another file, the user's own would get an entry that has no address.
  const source = setup.configuration.origins.get(`providers.${provider}.baseUrl`);
  if (source && source !== userSettingsPath(setup.request.home)) return;
  const listing = await inspectServer(server, AbortSignal.timeout(LISTING_MS)).catch(() => undefined);
  const tokens = listing?.models.find((model) => model.id === id)?.contextWindow;
  if (!tokens) return;
  try {
    saveSettings(setup.request.home, [reportedWindow(name, tokens)]);
    agents.reloadModels();
  } catch (error) {
    ledger.publish({ type: "warning", text: messageOf(error) });
  }
}
