// The Telegram bot: a session for each chat. What it hears and what it has to say are stored until they are dealt with.
import { once, setMaxListeners } from "node:events";
import { FlotillaError, refusal } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Bot } from "./context.ts";
import { Dispatcher } from "./dispatch.ts";
import { Door } from "./door.ts";
import { Memory } from "./memory.ts";
import { MENU } from "./menu.ts";
import { poll } from "./polling.ts";
import type { BotFile, BotSetup } from "./setup.ts";
import { Wire } from "./wire.ts";

export type { BotFlags } from "./setup.ts";
export { identify } from "./wire.ts";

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
    const wire = new Wire(setup, stopping, warn);
    const { id, username } = await wire.call((api) => api.getMe());
    file = setup.claimFile(id);
    serve({ ...setup, warn, username, wire, memory: new Memory(file), stopping, fail }).catch(fail);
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
  const { wire, memory } = bot;
  if (bot.deleteWebhook) await wire.call((api) => api.deleteWebhook());
  wire.call((api) => api.setMyCommands(MENU)).catch(() => {});
  bot.say(`@${bot.username} is running in ${bot.cwd}. Ctrl+C stops it, and unfinished work goes on at the next start.`);
  const door = new Door(bot);
  const dispatcher = new Dispatcher(bot);
  const known = Object.entries(memory.chats).filter(([, { user }]) => door.knows(user));
  await Promise.all(known.map(([id, { user }]) => dispatcher.chatOf(Number(id), user).resume()));
  memory.pending = memory.pending.filter(({ update }) => door.admit(update));
  for (const pending of [...memory.pending]) dispatcher.handle(pending);
  return poll(
    bot,
    (update) => door.admit(update),
    (pending) => dispatcher.handle(pending),
  );
}
