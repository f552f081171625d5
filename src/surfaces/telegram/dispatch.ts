// Hands each update to its chat, in order, and once.
import { FlotillaError } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { handleButton } from "./buttons.ts";
import { Chat, type UpdateContext } from "./chat.ts";
import type { Bot } from "./context.ts";
import { attachmentOf } from "./files.ts";
import { handleMessage } from "./messages.ts";
import type { PendingUpdate } from "./store.ts";

interface ChatQueue {
  chat: Chat;
  /** Settles when every update so far has been handled. */
  all: Promise<unknown>;
  /** The same, less the downloads and the messages that wait for them. */
  quick: Promise<unknown>;
  downloads: number;
}

export class Dispatcher {
  readonly #bot: Bot;
  readonly #chats = new Map<number, ChatQueue>();

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  chatOf(id: number, user: number): Chat {
    return this.#queueOf(id, user).chat;
  }

  /** A command never waits for a download, and nothing waits for `/compact`. */
  handle(pending: PendingUpdate): void {
    const { message, callback_query } = pending.update;
    const [id, user] = [(message ?? callback_query?.message)?.chat.id, (message ?? callback_query)?.from.id];
    if (id === undefined || user === undefined) {
      this.#finish(pending);
      return;
    }
    const queue = this.#queueOf(id, user);
    const text = message?.text ?? "";
    const isQuick = !message || text.startsWith("/");
    const isDownload = message !== undefined && attachmentOf(message) !== undefined;
    if (isDownload) queue.downloads++;
    const done = (isQuick ? queue.quick : queue.all)
      .then(() => this.#run(queue.chat, pending))
      .catch(this.#bot.fail)
      .finally(() => isDownload && queue.downloads--);
    if (/^\/compact\b/i.test(text)) return;
    queue.all = Promise.all([queue.all, done]);
    if (isQuick || queue.downloads === 0) queue.quick = done;
  }

  #queueOf(id: number, user: number): ChatQueue {
    const { chats } = this.#bot.store;
    const record = Object.assign(chats[id] ?? { toldSeq: 0, asked: [], jobs: [], outbox: [], sent: [] }, { user });
    chats[id] = record;
    const idle = Promise.resolve();
    const queue = this.#chats.get(id) ?? {
      chat: new Chat(this.#bot, id, record),
      all: idle,
      quick: idle,
      downloads: 0,
    };
    this.#chats.set(id, queue);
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
          `The bot was stopped in the middle of "${oneLine(message?.text ?? "a button", 60)}". It is not done again, so check whether it took effect.`,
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
