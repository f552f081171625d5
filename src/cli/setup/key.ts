// Choosing a hosted provider by pasting its key.
import type { ModelChoice, ModelSetup } from "../../engine/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";
import { keyIn, NOT_A_KEY, noAnswer, PROVIDERS } from "./shared.ts";

const WITH_A_KEY = [
  { value: "keep", label: "Use that key" },
  { value: "paste", label: "Paste another key" },
];

const AFTER_A_FAILURE = [
  { value: "paste", label: "Paste another key" },
  { value: "retry", label: "Try this key again" },
  { value: "save", label: "Save it anyway" },
];

export async function chooseByKey(dialogs: Dialogs, models: ModelSetup): Promise<ModelChoice | undefined> {
  const chosen = await dialogs.choose({
    title: "Whose key is it?",
    options: PROVIDERS.map((each) => ({
      ...each,
      detail: models.hasKey(each.value) ? "has a key already" : each.site,
    })),
  });
  const provider = PROVIDERS.find(({ value }) => value === chosen);
  if (!provider) return undefined;

  let next = models.hasKey(provider.value)
    ? await dialogs.choose({ title: `${provider.label} has a key already.`, options: WITH_A_KEY })
    : "paste";
  let apiKey: string | undefined;
  while (next) {
    if (next === "paste") {
      apiKey = await askForKey(dialogs, `Paste your ${provider.label} key`);
      if (!apiKey) return undefined;
    }
    const keyed = models.withKey(provider.value, apiKey);
    const choice = { model: keyed.model, provider: { apiKey } };
    const { host } = new URL(keyed.endpoint.baseUrl);
    const outcome = await dialogs.during(`Trying it with one short request to ${host}`, async (signal) => ({
      failure: await models.probe(keyed, signal),
    }));
    if (!outcome) return undefined;
    if (!outcome.failure) {
      dialogs.say("The key works.", "good");
      return choice;
    }
    dialogs.say(noAnswer(keyed.model, outcome.failure.cause), "bad");
    next = await dialogs.choose({ title: "What now?", options: AFTER_A_FAILURE });
    if (next === "save") return choice;
  }
  return undefined;
}

export async function askForKey(dialogs: Dialogs, question: string): Promise<string | undefined> {
  for (;;) {
    const pasted = await dialogs.ask(question, { secret: true });
    if (pasted === undefined) return undefined;
    const key = keyIn(pasted);
    if (key) return key;
    dialogs.say(NOT_A_KEY, "bad");
  }
}
