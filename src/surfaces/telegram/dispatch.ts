// Hands each update to its chat, in order, and once.
import { FlotillaError } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { handleButton } from "./buttons.ts";
import { Chat } from "./chat.ts";
import type { Bot } from "./context.ts";
import { attachmentOf } from "./files.ts";
import type { Pending } from "./memory.ts";
import { handleMessage } from "./messages.ts";
import type { Turn } from "./turn.ts";

interface Lanes {
  chat: Chat;
  /** Settles when every update so far has been handled. */
  all: Promise<unknown>;
  /** The same, less the downloads and the messages that wait for them. */
  quick: Promise<unknown>;
  downloads: number;
}

export class Dispatcher {
  readonly #bot: Bot;
  readonly #chats = new Map<number, Lanes>();

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  chatOf(id: number, user: number): Chat {
    return this.#lanesOf(id, user).chat;
  }

  /** A command never waits for a download, and nothing waits for `/compact`. */
  handle(pending: Pending): void {
    const { message, callback_query } = pending.update;
    const [id, user] = [(message ?? callback_query?.message)?.chat.id, (message ?? callback_query)?.from.id];
    if (id === undefined || user === undefined) {
      this.#finish(pending);
      return;
    }
    const lanes = this.#lanesOf(id, user);
    const text = message?.text ?? "";
    const isQuick = !message || text.startsWith("/");
    const isDownload = message !== undefined && attachmentOf(message) !== undefined;
    if (isDownload) lanes.downloads++;
    const done = (isQuick ? lanes.quick : lanes.all)
      .then(() => this.#run(lanes.chat, pending))
      .catch(this.#bot.fail)
      .finally(() => isDownload && lanes.downloads--);
    if (/^\/compact\b/i.test(text)) return;
    lanes.all = Promise.all([lanes.all, done]);
    if (isQuick || lanes.downloads === 0) lanes.quick = done;
  }

  #lanesOf(id: number, user: number): Lanes {
    const { chats } = this.#bot.memory;
    const record = Object.assign(chats[id] ?? { toldSeq: 0, asked: [], jobs: [], outbox: [], sent: [] }, { user });
    chats[id] = record;
    const idle = Promise.resolve();
    const lanes = this.#chats.get(id) ?? {
      chat: new Chat(this.#bot, id, record),
      all: idle,
      quick: idle,
      downloads: 0,
    };
    this.#chats.set(id, lanes);
    return lanes;
  }

  async #run(chat: Chat, pending: Pending): Promise<void> {
    const { memory, wire, stopping } = this.#bot;
    const { message, callback_query: press } = pending.update;
    const commit = () => {
      pending.isCommitted = true;
      memory.save();
    };
    const turn: Turn = { bot: this.#bot, chat, commit };
    let toast: string | undefined;
    chat.outbox.unblock();
    try {
      stopping.throwIfAborted();
      if (pending.isCommitted)
        chat.say(
          `The bot was stopped in the middle of "${oneLine(message?.text ?? "a button", 60)}". It is not done again, so check whether it took effect.`,
        );
      else if (message) await handleMessage(turn, message);
      else toast = await handleButton(turn, press?.data ?? "");
    } catch (error) {
      stopping.throwIfAborted();
      if (press && error instanceof FlotillaError) toast = error.message;
      else chat.say(messageOf(error));
    }
    if (press) wire.tryOnce((api) => api.answerCallbackQuery(press.id, { text: toast && oneLine(toast, 190) }));
    this.#finish(pending);
  }

  #finish(pending: Pending): void {
    const { memory } = this.#bot;
    memory.pending = memory.pending.filter((other) => other !== pending);
    memory.save();
  }
}
