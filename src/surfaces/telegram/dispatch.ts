// Hands each update to its chat, in order, and once.
import { FlotillaError } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { addressOf, type ChatAddress, keyOf } from "./address.ts";
import { handleButton } from "./buttons.ts";
import { Chat, type UpdateContext } from "./chat.ts";
import type { Bot } from "./context.ts";
import { attachmentsOf } from "./files.ts";
import { asOwnCommand, canonicalCommand } from "./menu.ts";
import { handleMessage } from "./messages.ts";
import { textOf } from "./rich-message.ts";
import type { PendingUpdate } from "./store.ts";

interface ChatQueue {
  chat: Chat;
  /** Settles when every update so far has been handled. */
  all: Promise<unknown>;
  /** The same, less the slow updates and the messages that wait for them. */
  quick: Promise<unknown>;
  slow: number;
}

export class Dispatcher {
  readonly #bot: Bot;
  readonly #chats = new Map<string, ChatQueue>();

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  chatOf(address: ChatAddress, user: number): Chat {
    return this.#queueOf(address, user).chat;
  }

  /** A built-in command never waits for a download or for the shell commands of a skill, and nothing waits for `/compact`. */
  handle(pending: PendingUpdate): void {
    const { message, callback_query } = pending.update;
    const [address, user] = [addressOf(pending.update), (message ?? callback_query)?.from.id];
    if (!address || user === undefined) {
      this.#finish(pending);
      return;
    }
    const queue = this.#queueOf(address, user);
    if (message) queue.chat.record.isForum = message.chat.is_forum;
    const text = canonicalCommand((message && textOf(message)) ?? "", this.#bot.username) ?? "";
    const isOwn = asOwnCommand(text, queue.chat.knownCommands) !== undefined;
    const isSlow = message !== undefined && (attachmentsOf(message).length > 0 || isOwn);
    const isQuick = !message || (text.startsWith("/") && !isSlow);
    if (isSlow) queue.slow++;
    const done = (isQuick ? queue.quick : queue.all)
      .then(() => this.#run(queue.chat, pending))
      .catch(this.#bot.fail)
      .finally(() => isSlow && queue.slow--);
    if (/^\/compact\b/i.test(text)) return;
    queue.all = Promise.all([queue.all, done]);
    if (isQuick || queue.slow === 0) queue.quick = done;
  }

  #queueOf(address: ChatAddress, user: number): ChatQueue {
    const { store } = this.#bot;
    const records = address.topic === undefined ? store.chats : store.topics;
    const key = keyOf(address);
    const record = Object.assign(records[key] ?? { toldSeq: 0, asked: [], jobs: [], outbox: [], sent: [] }, { user });
    records[key] = record;
    const idle = Promise.resolve();
    const queue = this.#chats.get(key) ?? {
      chat: new Chat(this.#bot, address, record),
      all: idle,
      quick: idle,
      slow: 0,
    };
    this.#chats.set(key, queue);
    return queue;
  }

  async #run(chat: Chat, pending: PendingUpdate): Promise<void> {
    const { store, client, stopping } = this.#bot;
    const { message, callback_query: press } = pending.update;
    const commit = () => {
      pending.isCommitted = true;
      store.save();
    };
    const context: UpdateContext = { bot: this.#bot, chat, commit };
    let toast: string | undefined;
    chat.outbox.unblock();
    try {
      stopping.throwIfAborted();
      if (pending.isCommitted)
        chat.say(
          `The bot was stopped in the middle of "${oneLine(message ? (textOf(message) ?? "a file") : "a button", 60)}". It is not done again, so check whether it took effect.`,
        );
      else if (message) await handleMessage(context, message);
      else toast = await handleButton(context, press?.data ?? "");
    } catch (error) {
      stopping.throwIfAborted();
      if (press && error instanceof FlotillaError) toast = error.message;
      else chat.say(messageOf(error));
    }
    if (press) client.tryOnce((api) => api.answerCallbackQuery(press.id, { text: toast && oneLine(toast, 190) }));
    this.#finish(pending);
  }

  #finish(pending: PendingUpdate): void {
    const { store } = this.#bot;
    store.pending = store.pending.filter((other) => other !== pending);
    store.save();
  }
}
