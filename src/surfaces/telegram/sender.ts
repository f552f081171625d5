// Turns an outgoing message into calls of the Bot API, and remembers what its buttons and a reply to it mean.
import { randomBytes } from "node:crypto";
import { InputFile } from "grammy";
import type { InlineKeyboardMarkup } from "grammy/types";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { ChatAddress } from "./address.ts";
import { failedWith, isBadMessage } from "./client.ts";
import type { Bot } from "./context.ts";
import { readDocument } from "./files.ts";
import { withoutTags } from "./markup/parts.ts";
import type { Progress } from "./progress.ts";
import type { ChatRecord, Outgoing, OutgoingText, SentMessage } from "./store.ts";

const MAX_REMEMBERED = 500;
/** A preview would have Telegram fetch whatever address a model writes. */
const AS_TEXT = { link_preview_options: { is_disabled: true } };
const AS_HTML = { ...AS_TEXT, parse_mode: "HTML" } as const;

export class Sender {
  readonly #bot: Bot;
  readonly #id: number;
  readonly #inTopic: { message_thread_id?: number };
  readonly #record: ChatRecord;

  constructor(bot: Bot, { id, topic }: ChatAddress, record: ChatRecord) {
    this.#bot = bot;
    this.#id = id;
    this.#inTopic = { message_thread_id: topic };
    this.#record = record;
  }

  async deliver(outgoing: Outgoing): Promise<void> {
    if ("html" in outgoing) await this.#sendText(outgoing);
    else if ("file" in outgoing) await this.#sendFile(outgoing.file);
    else if ("retires" in outgoing)
      await this.#bot.client.call((api) => api.editMessageText(this.#id, outgoing.retires, outgoing.text));
    else await this.#settle(outgoing.settles, outgoing.label);
  }

  async showProgress({ html, isLast, kept }: Progress): Promise<void> {
    const { messageId } = kept;
    if (isLast && this.#record.progress === kept) this.#record.progress = undefined;
    if (messageId === undefined) kept.messageId = await this.#sendText({ html, isSilent: true });
    else
      await this.#bot.client
        .call((api) => api.editMessageText(this.#id, messageId, this.#bot.withoutToken(html), AS_HTML))
        .catch((error: unknown) => {
          if (!failedWith(error, 400)) throw error;
          // The user may have deleted it.
          if (!error.description.includes("not modified")) kept.messageId = undefined;
        });
    if (isLast || kept.messageId !== messageId) this.#bot.store.save();
  }

  async #sendText({ html: given, buttons = [], session, agent, question, isSilent }: OutgoingText): Promise<number> {
    const { client } = this.#bot;
    const html = this.#bot.withoutToken(given);
    const sent: SentMessage = { key: randomBytes(6).toString("hex"), session, agent, question, actions: [] };
    const inline_keyboard = buttons.map((row) =>
      row.map(({ label, action }) => ({
        text: oneLine(this.#bot.withoutToken(label), 60) || "…",
        callback_data: `${sent.key}:${sent.actions.push(action) - 1}`,
      })),
    );
    // Before it is sent, since a button can be pressed before Telegram has answered.
    if (agent || buttons.length > 0) {
      this.#record.sent = [...this.#record.sent.slice(1 - MAX_REMEMBERED), sent];
      this.#bot.store.save();
    }
    const extras = {
      ...this.#inTopic,
      disable_notification: isSilent,
      reply_markup: buttons.length > 0 ? { inline_keyboard } : undefined,
    };
    const message = await client
      .call((api) => api.sendMessage(this.#id, html, { ...AS_HTML, ...extras }))
      .catch(async (error: unknown) => {
        if (!isBadMessage(error)) throw error;
        await client.pause(1000);
        return client.call((api) => api.sendMessage(this.#id, withoutTags(html), { ...AS_TEXT, ...extras }));
      });
    Object.assign(sent, { messageId: message.message_id, date: message.date });
    return message.message_id;
  }

  async #sendFile(file: Extract<Outgoing, { file: object }>["file"]): Promise<void> {
    const { client } = this.#bot;
    let bytes: Buffer;
    try {
      bytes = "text" in file ? Buffer.from(this.#bot.withoutToken(file.text)) : await readDocument(file.path);
    } catch (error) {
      await client.call((api) =>
        api.sendMessage(this.#id, oneLine(`${file.name} cannot be sent: ${messageOf(error)}`, 1000), this.#inTopic),
      );
      return;
    }
    // grammY puts the name into a header as it is.
    const name = file.name.replace(/[^\p{L}\p{N}._-]+/gu, "_");
    await client.call((api) =>
      api.sendDocument(this.#id, new InputFile(bytes, name), { ...this.#inTopic, disable_notification: true }),
    );
  }

  async #settle(question: string, label: string): Promise<void> {
    const { key, messageId } =
      this.#record.sent.findLast((sent) => sent.question === question && sent.actions.length > 0) ?? {};
    const reply_markup: InlineKeyboardMarkup = {
      inline_keyboard: [[{ text: oneLine(label, 60), callback_data: `${key}:0` }]],
    };
    if (messageId)
      await this.#bot.client.call((api) => api.editMessageReplyMarkup(this.#id, messageId, { reply_markup }));
  }
}
