// Choosing a hosted provider by pasting its key.
import { isKey, type ModelChoice, type ModelSetup } from "../../engine/session/index.ts";
import type { Dialogs } from "../../surfaces/terminal/index.ts";

const PROVIDERS = [
  { value: "anthropic", label: "Anthropic", site: "console.anthropic.com" },
  { value: "openai", label: "OpenAI", site: "platform.openai.com/api-keys" },
  { value: "google", label: "Google", site: "aistudio.google.com/apikey" },
  { value: "openrouter", label: "OpenRouter", site: "openrouter.ai/keys" },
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

  const paste = () => askForKey(dialogs, `Paste your ${provider.label} key`);
  for (let apiKey = await paste(); apiKey; ) {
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
    dialogs.say(`${keyed.model} did not answer: ${outcome.failure.cause}.`, "bad");
    const next = await dialogs.choose({ title: "What now?", options: AFTER_A_FAILURE });
    if (next === "save") return choice;
    if (next !== "retry") apiKey = next && (await paste());
  }
  return undefined;
}

/** Takes the key out of a line such as `export NAME="key"`, too. */
export async function askForKey(dialogs: Dialogs, question: string): Promise<string | undefined> {
  for (;;) {
    const pasted = await dialogs.ask(question, { secret: true });
    const key = pasted?.replace(/^(export\s+)?[A-Z_]+_KEY=/, "").replace(/^(["'])(.*)\1$/, "$2");
    if (key === undefined || isKey(key)) return key;
    dialogs.say("That is not a key: a key has only plain characters, and no spaces.", "bad");
  }
}
