// One Telegram chat or topic, and the session that it follows.

import { describeJobState } from "../../display/index.ts";
import {
  type Command,
  type Connection,
  isDurable,
  isLive,
  type Mirror,
  mainOf,
  mirror,
  type Reply,
  type Run,
  reasonOf,
  refusal,
  type SessionEvent,
  type SlashCommand,
} from "../../protocol/index.ts";
import { oneLine, shortId, tailOf } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { ChatAddress } from "./address.ts";
import type { Bot } from "./context.ts";
import { bold, plain, preformatted } from "./markup/spans.ts";
import { takeNotifications } from "./notifications.ts";
import { Outbox } from "./outbox.ts";
import { type Progress, progressMessage } from "./progress.ts";
import { renderText } from "./render.ts";
import type { ChatRecord, Outgoing, SentMessage } from "./store.ts";

const DEBOUNCE_MS = 50;
/** The indicator lasts five seconds. */
const TYPING_MS = 4500;
const GENERAL_TOPIC = 1;
const JOB_OUTPUT_SHOWN = 3000;

interface Subscription {
  connection: Connection;
  view: Mirror;
}

/** What the handling of one update has at hand. */
export interface UpdateContext {
  bot: Bot;
  chat: Chat;
  /** To be called before anything that must not happen twice. */
  commit(): void;
}

export class Chat {
  readonly record: ChatRecord;
  readonly outbox: Outbox;
  readonly #bot: Bot;
  readonly #address: ChatAddress;
  readonly #warned = new Set<string>();
  #subscription?: Subscription;
  #opening?: Promise<Subscription>;
  #syncTimer?: NodeJS.Timeout;
  #toldOfOutage?: Run;
  #typedAt = 0;

  constructor(bot: Bot, address: ChatAddress, record: ChatRecord) {
    this.#bot = bot;
    this.#address = address;
    this.record = record;
    this.outbox = new Outbox(bot, address, record, () => this.#progress());
  }

  /** Its session, which is started if it has none. */
  async view(): Promise<Mirror> {
    return (await this.#open()).view;
  }

  async request(command: Command): Promise<Reply> {
    const reply = await (await this.#open()).connection.request(command);
    if (reply.job) this.record.jobs.push(reply.job);
    this.#scheduleSync();
    return reply;
  }

  /** The user's skills and command files, as far as they are known without opening the session. */
  get knownCommands(): SlashCommand[] {
    return this.#subscription?.view.commands ?? [];
  }

  async ownCommands(): Promise<SlashCommand[]> {
    await this.view();
    // This opens the session and has it look for them again, and changes nothing.
    await this.request({ type: "input", text: "/help" });
    return this.knownCommands;
  }

  say(text: string): void {
    this.outbox.add(renderText([plain(text)], { isUrgent: true }));
  }

  checkSession({ session }: SentMessage): void {
    if (session && session !== this.record.session)
      throw refusal(`That belongs to another session. /attach ${shortId(session)} goes back to it.`);
  }

  /** Goes on with what the last run of the bot left unfinished or unsaid. */
  async resume(): Promise<void> {
    const { session, jobs } = this.record;
    if (!session) return;
    try {
      const { isWorking, isLive } = this.#bot.hub.find(session);
      // A job that died with the bot is given its end only when the session is opened.
      const isUnfinished = isWorking || jobs.length > 0;
      await (isUnfinished && !isLive ? this.request({ type: "continue", retry: false }) : this.#open());
    } catch (error) {
      this.#bot.stopping.throwIfAborted();
      this.say(`This chat's session cannot go on: ${messageOf(error)} /new starts another.`);
    }
  }

  /** From here on it tells of that session, or with none of a new one. The last one works on. */
  async moveTo(session?: string): Promise<Mirror> {
    if (this.#subscription && session === this.record.session) return this.#subscription.view;
    const id = session ?? (await this.#bot.hub.create({ cwd: this.#bot.cwd }));
    const subscription = await this.#subscribe(id);
    const former = this.#subscription;
    if (former) this.#leave(former);
    Object.assign(this.record, {
      session: id,
      toldSeq: subscription.view.state.seq,
      asked: [],
      jobs: [],
      progress: undefined,
    });
    this.#bot.store.save();
    this.#adopt(subscription);
    void former?.connection.close();
    return subscription.view;
  }

  #leave(subscription: Subscription): void {
    this.#sync(subscription);
    const { sessionId, liveIds } = subscription.view.state;
    const retires = this.record.progress?.messageId;
    const fleet = liveIds.length > 0 ? "works on" : "has ended";
    const text = `This fleet ${fleet}, in a session that the chat has left. /attach ${shortId(sessionId)} goes back.`;
    if (retires !== undefined) this.outbox.add([{ retires, text }]);
  }

  async #open(): Promise<Subscription> {
    if (this.#subscription) return this.#subscription;
    const { session } = this.record;
    const opened = async () =>
      session ? this.#adopt(await this.#subscribe(session)) : this.moveTo().then(() => this.#open());
    this.#opening ??= opened().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  async #subscribe(id: string): Promise<Subscription> {
    const connection = this.#bot.hub.follow(id);
    const reset = () => this.#scheduleSync();
    const mirrored = mirror(connection, { attended: true, transcripts: true }, (event) => this.#onEvent(event), reset);
    return {
      connection,
      view: await Promise.race([mirrored, connection.closed.then((reason) => Promise.reject(reason))]),
    };
  }

  #adopt(subscription: Subscription): Subscription {
    this.#subscription = subscription;
    void subscription.connection.closed.then(() => {
      if (this.#subscription === subscription) this.#subscription = undefined;
    });
    this.#scheduleSync();
    return subscription;
  }

  #onEvent(event: SessionEvent): void {
    if (isDurable(event)) this.#scheduleSync();
    if (event.type === "warning" && !this.#warned.has(event.text)) {
      this.#warned.add(event.text);
      this.#guarded(() => this.outbox.add(renderText([plain(`⚠️ ${event.text}`)], { isSilent: true })));
    }
    const main = this.#subscription && mainOf(this.#subscription.view.state);
    const turn = main?.runs.at(-1);
    if (turn?.waiting?.isOutage && turn !== this.#toldOfOutage) {
      this.#toldOfOutage = turn;
      this.#guarded(() => this.outbox.add(renderText([plain(`⏳ I am ${reasonOf(turn)}.`)], { isSilent: true })));
    }
    if (main && isLive(main) && "agent" in event && event.agent === main.id && Date.now() - this.#typedAt > TYPING_MS) {
      this.#typedAt = Date.now();
      this.#showTyping();
    }
  }

  #showTyping(): void {
    const { client } = this.#bot;
    // Unlike a message, the indicator reaches the General topic only by its id.
    const { id, topic = this.record.isForum ? GENERAL_TOPIC : undefined } = this.#address;
    if (!client.isRateLimited) client.tryOnce((api) => api.sendChatAction(id, "typing", { message_thread_id: topic }));
  }

  #scheduleSync(): void {
    this.#syncTimer ??= setTimeout(() => {
      this.#syncTimer = undefined;
      this.#guarded(() => this.#subscription && this.#sync(this.#subscription));
    }, DEBOUNCE_MS);
  }

  #sync(subscription: Subscription): void {
    const messages = takeNotifications(subscription.view, this.record);
    if (messages.length > 0) this.outbox.add(messages);
    else this.outbox.wake();
    for (const job of this.record.jobs.filter((id) => subscription.view.state.jobs[id]?.end)) {
      this.record.jobs = this.record.jobs.filter((id) => id !== job);
      this.#renderJob(subscription, job).then((ending) => this.#guarded(() => this.outbox.add(ending)));
    }
  }

  async #renderJob({ connection, view }: Subscription, id: string): Promise<Outgoing[]> {
    const { command = "", end } = view.state.jobs[id] ?? {};
    const { text = "" } = await connection.request({ type: "output", job: id }).catch((): Reply => ({}));
    const output = preformatted(tailOf(text, JOB_OUTPUT_SHOWN));
    return renderText([bold(`${id}: ${describeJobState({ end })}`), plain(` · ${oneLine(command, 100)}\n`), output]);
  }

  #progress(): Progress | undefined {
    const { progress } = this.record;
    const message = progress && this.#subscription && progressMessage(this.#subscription.view, progress);
    // Work that was over before it could be shown needs no more than its endings.
    if (message?.isLast && progress?.messageId === undefined) this.record.progress = undefined;
    return this.record.progress && message;
  }

  #guarded(work: () => void): void {
    try {
      if (!this.#bot.stopping.aborted) work();
    } catch (error) {
      this.#bot.fail(error);
    }
  }
}
