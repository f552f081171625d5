// The Telegram bot: a session for each chat or topic. What it hears and what it has to say are stored until they are dealt with.
import { once, setMaxListeners } from "node:events";
import { FlotillaError, refusal } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { AccessControl } from "./access.ts";
import { addressIn } from "./address.ts";
import { TelegramClient } from "./client.ts";
import type { Bot, BotSetup } from "./context.ts";
import { Dispatcher } from "./dispatch.ts";
import { MENU } from "./menu.ts";
import { poll } from "./polling.ts";
import { type BotFile, Store } from "./store.ts";

export { identify } from "./client.ts";
export type { BotFlags } from "./context.ts";

/** Resolves once it has been interrupted, and rejects if it cannot go on. It closes the hub. */
export async function runBot(setup: BotSetup): Promise<void> {
  const failure = new AbortController();
  const stopping = AbortSignal.any([setup.interrupted, failure.signal]);
  const withoutToken = (text: string) => text.replaceAll(setup.token, "[token]");
  const warn = (text: string) => setup.warn(withoutToken(text));
  const fail = (error: unknown) => stopping.aborted || failure.abort(error);
  const stopped = once(stopping, "abort");
  let file: BotFile | undefined;
  setMaxListeners(0, stopping);
  try {
    const client = new TelegramClient(setup, stopping, warn);
    const { id, username } = await client.call((api) => api.getMe());
    file = setup.claimFile(id);
    serve({ ...setup, warn, withoutToken, username, client, store: new Store(file), stopping, fail }).catch(fail);
  } catch (error) {
    fail(error);
  }
  await stopped;
  await setup.hub.close();
  file?.release();
  if (!failure.signal.aborted) return;
  const { reason } = failure.signal;
  // Any other error may hold the request, and so the token.
  throw reason instanceof FlotillaError ? reason : refusal(withoutToken(messageOf(reason)));
}

async function serve(bot: Bot): Promise<never> {
  const { client, store } = bot;
  if (bot.deleteWebhook) await client.call((api) => api.deleteWebhook());
  client.call((api) => api.setMyCommands(MENU)).catch(() => {});
  bot.say(`@${bot.username} is running in ${bot.cwd}. Ctrl+C stops it, and unfinished work goes on at the next start.`);
  const access = new AccessControl(bot);
  const dispatcher = new Dispatcher(bot);
  const known = Object.entries({ ...store.chats, ...store.topics }).filter(([, { user }]) => access.isAllowed(user));
  await Promise.all(known.map(([key, { user }]) => dispatcher.chatOf(addressIn(key), user).resume()));
  store.pending = store.pending.filter(({ update }) => access.admit(update));
  for (const pending of [...store.pending]) dispatcher.handle(pending);
  return poll(
    bot,
    (update) => access.admit(update),
    (pending) => dispatcher.handle(pending),
  );
}
