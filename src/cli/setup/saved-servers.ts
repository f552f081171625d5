// Editing or removing a server that is in the user's settings.
import { type Endpoint, type ModelSetup, shownUrl } from "../../engine/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";
import { askForKey } from "./key.ts";
import { inspect } from "./server.ts";
import { editProblem, NOT_A_URL } from "./shared.ts";

const AFTER_A_FAILURE = [
  { value: "key", label: "Paste a key" },
  { value: "url", label: "Change the URL" },
  { value: "save", label: "Save it anyway" },
];

/** False if the user cancels. */
export async function changeSavedServer(dialogs: Dialogs, models: ModelSetup): Promise<boolean> {
  const servers = models.savedServers();
  const chosen = await dialogs.choose({
    title: "Which server?",
    options: servers.map(({ name, baseUrl }) => ({ value: name, label: name, detail: shownUrl(baseUrl) })),
  });
  const saved = servers.find(({ name }) => name === chosen);
  if (!saved) return false;
  const action = await dialogs.choose({
    title: `What should happen to ${saved.name}?`,
    options: [
      { value: "url", label: "Change the URL" },
      { value: "key", label: "Paste a key" },
      { value: "remove", label: "Remove it", detail: "with its key and its models' settings" },
    ],
  });
  if (action !== "remove") return edit(dialogs, models, saved, action);
  models.removeServer(saved.name);
  dialogs.say(`${saved.name} is removed.`, "good");
  return true;
}

async function edit(dialogs: Dialogs, models: ModelSetup, saved: Endpoint, first?: string): Promise<boolean> {
  let url = shownUrl(saved.baseUrl);
  for (let next = first; next; ) {
    const typed = await (next === "url"
      ? dialogs.ask("The server's URL", { value: url })
      : askForKey(dialogs, `Paste the key for ${url}`));
    if (typed === undefined) return false;
    if (next === "url") url = typed;
    const edited = models.editedServer(saved, url, next === "key" ? typed : undefined);
    if (!edited) {
      dialogs.say(NOT_A_URL, "bad");
      continue;
    }
    const reply = await inspect(dialogs, models, edited);
    if (!reply) return false;
    if (!reply.server) dialogs.say(editProblem(saved, reply), "bad");
    next = reply.server ? "save" : await dialogs.choose({ title: "What now?", options: AFTER_A_FAILURE });
    if (next !== "save") continue;
    models.saveServer(reply.server ?? { ...edited, type: saved.type });
    dialogs.say(`${saved.name} is saved.`, "good");
    if (saved.apiKey && !edited.apiKey) dialogs.say("Its key was not kept, since the address is new.", "warning");
    return true;
  }
  return false;
}
