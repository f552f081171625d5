// `flotilla setup`, which the chat also runs when it has no model.

import { ModelSetup, type OpenOptions } from "../../engine/index.ts";
import { type ChatEnd, Dialogs } from "../../surfaces/terminal/index.ts";
import type { ChatFlags } from "../opening.ts";
import { CANCELLED, COMMAND, withScreen } from "../screen.ts";
import { chooseByKey } from "./key.ts";
import { chooseLocal } from "./local.ts";
import { changeSavedServer } from "./saved-servers.ts";
import { chooseFromServer } from "./server.ts";
import { adviceOn } from "./shared.ts";

const WITHOUT_A_TERMINAL = [
  "Without one, either:",
  "- set a key: ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY; or",
  "- use a local server: --model ollama/<id>, or set model and providers in ~/.flotilla/config.yaml (docs/models.md).",
  "A small open model that runs on this machine is downloaded only in a terminal.",
].join("\n");

const METHODS = [
  { value: "key", label: "Paste an API key", detail: "Anthropic, OpenAI, Google, OpenRouter", choose: chooseByKey },
  {
    value: "server",
    label: "Use a local server",
    detail: "Ollama, LM Studio, llama.cpp, or a URL",
    choose: chooseFromServer,
  },
  {
    value: "local",
    label: "Run a model on this machine",
    detail: "a small open one, with no key",
    choose: chooseLocal,
  },
];

const CHANGE_SAVED = { value: "saved", label: "Edit or remove a saved server" };

export const NOTHING_SAVED: ChatEnd = {
  ...CANCELLED,
  exitMessage: [`Nothing was saved. ${COMMAND} setup asks again, and ${COMMAND} demo needs no model.`],
};

/** Returns the exit code. */
export function setup({ cwd, config }: ChatFlags): Promise<number> {
  return withScreen(WITHOUT_A_TERMINAL, async (screen) => {
    const dialogs = new Dialogs(screen);
    if (!(await chooseModel(dialogs, { cwd, configFile: config }))) return NOTHING_SAVED;
    dialogs.say(`Run ${COMMAND.replace(/ --$/, "")} to start a chat.`);
    return { code: 0, exitMessage: [] };
  });
}

/** False if the user cancels. A choice of model is written only after its last answer. */
export async function chooseModel(dialogs: Dialogs, options: OpenOptions): Promise<boolean> {
  const models = new ModelSetup(options);
  const method = await dialogs.choose({
    title: "How should Flotilla reach a model?",
    options: models.savedServers().length > 0 ? [...METHODS, CHANGE_SAVED] : METHODS,
  });
  if (method === CHANGE_SAVED.value) {
    if (!(await changeSavedServer(dialogs, models))) return false;
    if (!models.model) return chooseModel(dialogs, options);
    dialogs.say(`The model is ${models.model}.`, "good");
    return true;
  }
  const choice = await METHODS.find(({ value }) => value === method)?.choose(dialogs, models);
  if (!choice) return false;
  const file = models.save(choice);
  const advice = adviceOn(models, choice);
  if (advice) dialogs.say(advice, "warning");
  dialogs.say(`The model is ${choice.model}.`, "good");
  dialogs.say(`Saved in ${file}, which only you can read.`, "good");
  if (models.overruledBy) dialogs.say(`Here, the model set in ${models.overruledBy} goes over it.`, "warning");
  return true;
}
