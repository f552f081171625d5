// The environment that commands get.

import { secretsOf } from "../../util/index.ts";
import { type Configuration, type Environment, type Provider, SECRET_VARIABLES } from "../settings/index.ts";

/** Nobody is there to close an editor or type a password. `true` accepts the text that it is given. */
export const UNATTENDED: NodeJS.ProcessEnv = {
  EDITOR: "true",
  VISUAL: "true",
  // These win over git's settings, which win over the two above.
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
};

/** A key of a provider, the search or the bot is left out whatever the variable that holds it is called. */
export function withoutKeys(
  env: Environment,
  configuration: Configuration,
  latestProviders: Iterable<Provider>,
): NodeJS.ProcessEnv {
  const { search, telegram } = configuration.settings;
  const keys = [
    ...configuration.providers.values(),
    ...latestProviders,
    search,
    { apiKey: telegram.token ?? env.TELEGRAM_BOT_TOKEN },
  ].flatMap(secretsOf);
  // A short one is a placeholder such as "lm-studio", which may well be part of PATH.
  const holdsKey = (value = "") => keys.some((key) => (key.length >= 20 ? value.includes(key) : value.trim() === key));
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => !SECRET_VARIABLES.includes(name) && !holdsKey(value)),
  );
}
