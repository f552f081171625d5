// Sends one chat's posts at Telegram's pace. A post leaves the stored outbox only once Telegram has it.
import { EventEmitter, once } from "node:events";
import { GrammyError } from "grammy";
import type { Bot } from "./context.ts";
import { Courier } from "./courier.ts";
import type { ChatRecord, Post, TextPost } from "./memory.ts";
import type { Progress } from "./progress.ts";
import { isBadPost } from "./wire.ts";

/** Telegram takes a message a second in a chat, and 20 a minute in a group. */
const GAP_MS = { private: 1050, group: 3100 };
const PROGRESS_GAP_MS = 3000;
/** As many endings as may wait for a message each, and as many as then share one. */
const ENDINGS = { apart: 8, together: 10 };

const isEnding = (post: Post): post is TextPost & Required<Pick<TextPost, "brief">> => "brief" in post && !!post.brief;

const pathOf = (post: Post) => ("file" in post && "path" in post.file ? post.file.path : undefined);

export class Outbox {
  readonly #bot: Bot;
  readonly #id: number;
  readonly #record: ChatRecord;
  readonly #courier: Courier;
  readonly #progress: () => Progress | undefined;
  readonly #bell = new EventEmitter();
  #isBlocked = false;
  #sending?: Post;
  #shown = { html: "", at: 0 };

  constructor(bot: Bot, id: number, record: ChatRecord, progress: () => Progress | undefined) {
    this.#bot = bot;
    this.#id = id;
    this.#record = record;
    this.#courier = new Courier(bot, id, record);
    this.#progress = progress;
    this.#run().catch(bot.fail);
  }

  /** Stores the posts, with whatever else has changed in the bot's memory. */
  add(posts: readonly Post[]): void {
    const { outbox } = this.#record;
    // A document is read when its turn comes, so one that waits already has the latest text.
    const isWaiting = (path?: string) =>
      path && outbox.some((other) => other !== this.#sending && pathOf(other) === path);
    for (const post of posts) if (!isWaiting(pathOf(post))) outbox.push(post);
    this.#bot.memory.save();
    this.nudge();
  }

  nudge(): void {
    this.#bell.emit("ring");
  }

  /** The user has written, so the bot can be heard again. */
  unblock(): void {
    this.#isBlocked = false;
    this.nudge();
  }

  async #run(): Promise<void> {
    const { wire, stopping, warn } = this.#bot;
    for (;;) {
      const send = this.#isBlocked ? undefined : (this.#nextPost() ?? this.#nextProgress());
      if (!send) {
        const timer = this.#record.progress && setTimeout(() => this.nudge(), PROGRESS_GAP_MS);
        await once(this.#bell, "ring", { signal: stopping }).finally(() => clearTimeout(timer));
        continue;
      }
      await wire.turn();
      await send().catch((error: unknown) => {
        if (!(error instanceof GrammyError)) throw error;
        this.#isBlocked = true;
        warn(`Chat ${this.#id} takes no messages (${error.description}). They are kept until the user writes again.`);
      });
      await wire.pause(this.#id < 0 ? GAP_MS.group : GAP_MS.private);
    }
  }

  #nextPost(): (() => Promise<void>) | undefined {
    const { outbox } = this.#record;
    const first = outbox.find(({ isUrgent }) => isUrgent) ?? outbox[0];
    if (!first) return undefined;
    const endings = isEnding(first) ? outbox.filter(isEnding).filter(({ session }) => session === first.session) : [];
    const group = endings.length > ENDINGS.apart ? endings.slice(0, ENDINGS.together) : undefined;
    const post: Post = group
      ? {
          html: group.map(({ brief }) => brief.html).join("\n\n"),
          buttons: group.map(({ brief }) => brief.buttons),
          session: group[0]?.session,
        }
      : first;
    return async () => {
      this.#sending = first;
      await this.#courier.deliver(post).catch((error: unknown) => {
        // What is wrong with the chat may be put right. What is wrong with a post would hold up all the others.
        if (!isBadPost(error)) throw error;
        this.#bot.warn(`Telegram refused a message to chat ${this.#id}: ${error.description}`);
      });
      const delivered: Post[] = group ?? [first];
      this.#record.outbox = this.#record.outbox.filter((other) => !delivered.includes(other));
      this.#bot.memory.save();
    };
  }

  #nextProgress(): (() => Promise<void>) | undefined {
    const isDue = Date.now() - this.#shown.at >= PROGRESS_GAP_MS;
    const progress = isDue ? this.#progress() : undefined;
    if (!progress || (progress.html === this.#shown.html && !progress.isLast)) return undefined;
    return async () => {
      await this.#courier.showProgress(progress);
      this.#shown = { html: progress.html, at: Date.now() };
    };
  }
}
