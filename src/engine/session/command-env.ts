import { secretsOf } from "../../util/index.ts";
import { SECRET_VARIABLES } from "../settings/index.ts";
import type { Setup } from "./wiring.ts";

/** A key of a provider, the search or the bot is left out whatever the variable that holds it is called. */
export function withoutKeys({ request, configuration, models }: Setup): NodeJS.ProcessEnv {
  const { search, telegram } = configuration.settings;
  const keys = [
    ...configuration.providers.values(),
    ...models.providers.values(),
    search,
    { apiKey: telegram.token ?? request.env.TELEGRAM_BOT_TOKEN },
  ].flatMap(secretsOf);
  // A short one is a placeholder such as "lm-studio", which may well be part of PATH.
  const holdsKey = (value = "") => keys.some((key) => (key.length >= 20 ? value.includes(key) : value.trim() === key));
  return Object.fromEntries(
    Object.entries(request.env).filter(([name, value]) => !SECRET_VARIABLES.includes(name) && !holdsKey(value)),
  );
}
