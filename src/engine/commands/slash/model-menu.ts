// The menu of /model: the models that the settings name, and those that the user's own servers list.
import type { Menu } from "../../../protocol/index.ts";
import { formatCompact } from "../../../text/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { inspectServer } from "../../models/index.ts";
import { isOwnServer, splitModelName, withModel } from "../../settings/index.ts";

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

/** A model whose context the settings do not give takes the one that its server reports. */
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
    return (listing?.models ?? []).map(({ id, contextWindow: reported }) => {
      const name = `${server.name}/${id}`;
      const given = withModel(server, id).contextWindow;
      const model = reported && !given ? models.find(name) : undefined;
      if (model && reported) model.contextWindow = reported;
      return { name, contextWindow: given ?? reported };
    });
  });
  return (await Promise.all(lists)).flat();
}
