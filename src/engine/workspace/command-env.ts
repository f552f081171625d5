// The environment that commands get.

import { secretsOf } from "../../util/index.ts";
import { type Configuration, type Environment, type Provider, SECRET_VARIABLES } from "../settings/index.ts";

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
