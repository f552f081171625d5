// Sends one chat's messages at Telegram's pace. A message leaves the stored outbox only once Telegram has it.
import { EventEmitter, once } from "node:events";
import { GrammyError } from "grammy";
import { shortId } from "../../text/index.ts";
import { type ChatAddress, describeAddress } from "./address.ts";
import { isBadMessage } from "./client.ts";
import type { Bot } from "./context.ts";
import type { Progress } from "./progress.ts";
import { Sender } from "./sender.ts";
import type { ChatRecord, Outgoing, OutgoingText } from "./store.ts";

const PROGRESS_GAP_MS = 3000;
/** As many endings as may wait for a message each, and as many as then share one. */
const ENDINGS = { apart: 8, together: 10 };

const isEnding = (outgoing: Outgoing): outgoing is OutgoingText & Required<Pick<OutgoingText, "brief">> =>
  "brief" in outgoing && !!outgoing.brief;

const pathOf = (outgoing: Outgoing) => ("file" in outgoing && "path" in outgoing.file ? outgoing.file.path : undefined);

export class Outbox {
  readonly #bot: Bot;
  readonly #address: ChatAddress;
  readonly #record: ChatRecord;
  readonly #sender: Sender;
  readonly #progress: () => Progress | undefined;
  readonly #wakeups = new EventEmitter();
  #isBlocked = false;
  #sending?: Outgoing;
  #shown = { html: "", at: 0 };

  constructor(bot: Bot, address: ChatAddress, record: ChatRecord, progress: () => Progress | undefined) {
    this.#bot = bot;
    this.#address = address;
    this.#record = record;
    this.#sender = new Sender(bot, address, record);
    this.#progress = progress;
    this.#run().catch(bot.fail);
  }

  /** Stores the messages, with whatever else has changed in the bot's store. */
  add(messages: readonly Outgoing[]): void {
    const { outbox } = this.#record;
    // A document is read when its turn comes, so one that waits already has the latest text.
    const isWaiting = (path?: string) =>
      path && outbox.some((other) => other !== this.#sending && pathOf(other) === path);
    for (const outgoing of messages) if (!isWaiting(pathOf(outgoing))) outbox.push(outgoing);
    this.#bot.store.save();
    this.wake();
  }

  wake(): void {
    this.#wakeups.emit("wake");
  }

  /** The user has written, so the bot can be heard again. */
  unblock(): void {
    this.#isBlocked = false;
    this.wake();
  }

  async #run(): Promise<void> {
    const { client, stopping } = this.#bot;
    for (;;) {
      if (this.#next()) await client.inTurn(this.#address.id, () => this.#sendNext());
      else {
        const timer = this.#record.progress && setTimeout(() => this.wake(), PROGRESS_GAP_MS);
        await once(this.#wakeups, "wake", { signal: stopping }).finally(() => clearTimeout(timer));
      }
    }
  }

  /** It chooses again, since a question may have come or closed while other topics had their turns. */
  async #sendNext(): Promise<void> {
    await this.#next()?.().catch((error: unknown) => {
      if (!(error instanceof GrammyError)) throw error;
      this.#isBlocked = true;
      const { session } = this.#record;
      const way = session ? ` /attach ${shortId(session)} joins its session from elsewhere.` : "";
      this.#bot.warn(
        `${describeAddress(this.#address)} takes no messages (${error.description}). They are kept until the user writes again.${way}`,
      );
    });
  }

  #next(): (() => Promise<void>) | undefined {
    return this.#isBlocked ? undefined : (this.#nextMessage() ?? this.#nextProgress());
  }

  #nextMessage(): (() => Promise<void>) | undefined {
    const { outbox } = this.#record;
    const first = outbox.find(({ isUrgent }) => isUrgent) ?? outbox[0];
    if (!first) return undefined;
    const endings = isEnding(first) ? outbox.filter(isEnding).filter(({ session }) => session === first.session) : [];
    const group = endings.length > ENDINGS.apart ? endings.slice(0, ENDINGS.together) : undefined;
    const outgoing: Outgoing = group
      ? {
          html: group.map(({ brief }) => brief.html).join("\n\n"),
          buttons: group.map(({ brief }) => brief.buttons),
          session: group[0]?.session,
        }
      : first;
    return async () => {
      this.#sending = first;
      await this.#sender.deliver(outgoing).catch((error: unknown) => {
        // What is wrong with the chat may be put right. What is wrong with a message would hold up all the others.
        if (!isBadMessage(error)) throw error;
        this.#bot.warn(`Telegram refused a message to chat ${this.#address.id}: ${error.description}`);
      });
      const delivered: Outgoing[] = group ?? [first];
      this.#record.outbox = this.#record.outbox.filter((other) => !delivered.includes(other));
      this.#bot.store.save();
    };
  }

  #nextProgress(): (() => Promise<void>) | undefined {
    const isDue = Date.now() - this.#shown.at >= PROGRESS_GAP_MS;
    const progress = isDue ? this.#progress() : undefined;
    if (!progress || (progress.html === this.#shown.html && !progress.isLast)) return undefined;
    return async () => {
      await this.#sender.showProgress(progress);
      this.#shown = { html: progress.html, at: Date.now() };
    };
  }
}
