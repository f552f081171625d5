// What the bot must still know after a restart. Any change to its shape but an optional field takes a new format.
import type { Update } from "grammy/types";
import { FlotillaError } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";

const FORMAT = 1;

/** Where the bot keeps what must outlive it. No other process has it meanwhile. */
export interface BotFile {
  path: string;
  read(): string | undefined;
  write(text: string): void;
  release(): void;
}

export type Action =
  | { type: "input"; text: string }
  | { type: "answer"; question: string; text: string }
  | { type: "read" | "resume"; agent: string; run: number }
  | { type: "retry" }
  | { type: "cancel" };

export interface Button {
  label: string;
  action: Action;
}

/** What a reply to a message is meant for. */
export interface ReplyTarget {
  agent?: string;
  question?: string;
}

export interface OutgoingText extends ReplyTarget {
  html: string;
  session?: string;
  buttons?: Button[][];
  /** Of an ending: how it reads among others, when there is no time for a message each. */
  brief?: { html: string; buttons: Button[] };
  isSilent?: boolean;
}

/** A message, file or edit in the outbox. An urgent one goes ahead of the backlog. */
export type Outgoing = { isUrgent?: boolean } & (
  | OutgoingText
  | { file: { name: string } & ({ path: string } | { text: string }) }
  /** Puts an outcome in the place of a question's buttons. */
  | { settles: string; label: string }
  /** Puts a last word in the place of a progress message that is no longer kept up. */
  | { retires: number; text: string }
);

export interface SentMessage extends ReplyTarget {
  /** Its buttons carry this, and their place in `actions`. */
  key: string;
  /** Both are Telegram's, and set once it has the message. */
  messageId?: number;
  date?: number;
  session?: string;
  actions: Action[];
}

export interface ChatRecord {
  /** The last who wrote. The chat is served for as long as they are let in. */
  user: number;
  /** It is a group with topics. */
  isForum?: boolean;
  session?: string;
  /** The session's answers and endings up to this event are in the outbox, or have left it. */
  toldSeq: number;
  /** The open questions that have been sent, and the shell jobs whose end will be. */
  asked: string[];
  jobs: string[];
  outbox: Outgoing[];
  /** The latest messages that can be replied to or have buttons. */
  sent: SentMessage[];
  /** The progress message of the work under way, the agents and maps that it covers, and the maps' pauses that have been told. */
  progress?: { messageId?: number; agents: string[]; pauses?: string[] };
}

export interface PendingUpdate {
  update: Update;
  /** Something was begun for it that must not happen twice. */
  isCommitted?: boolean;
}

export class Store {
  /** The first update that has not been taken, and when that was set. */
  offset?: { id: number; at: number };
  /** Updates that were taken, and have not been handled to the end. */
  pending: PendingUpdate[] = [];
  paired: number[] = [];
  chats: Record<string, ChatRecord> = {};
  /** By `<chat>:<topic>`. They are kept apart, since an older Flotilla reads every key of `chats` as a chat's id. */
  topics: Record<string, ChatRecord> = {};
  readonly #file: BotFile;

  constructor(file: BotFile) {
    this.#file = file;
    try {
      const { format, ...stored } = JSON.parse(file.read() ?? JSON.stringify({ format: FORMAT }));
      if (format !== FORMAT) throw new Error("it is from a newer Flotilla");
      Object.assign(this, stored);
    } catch (error) {
      const way = "Upgrade, restore it, or delete it and pair again. The sessions are not in it.";
      throw new FlotillaError("storage", `${file.path} cannot be read: ${messageOf(error)}. ${way}`);
    }
  }

  save(): void {
    try {
      this.#file.write(JSON.stringify({ format: FORMAT, ...this }));
    } catch (error) {
      throw new FlotillaError("storage", `${this.#file.path} cannot be written: ${messageOf(error)}.`);
    }
  }
}
