// Calls the Bot API, with retries and within its rate limits.
import type { Agent } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Api, GrammyError, HttpError } from "grammy";
import type { UserFromGetMe } from "grammy/types";
import { misuse, refusal } from "../../protocol/index.ts";
import { systemCodeOf } from "../../util/index.ts";

export interface BotAddress {
  token: string;
  apiRoot: string;
  agent?: Agent;
}

export const POLL_SECONDS = 25;
const TIMEOUT_SECONDS = 90;
const MAX_BACKOFF_MS = 15_000;
/** Telegram takes 30 messages a second over all chats. */
const GAP_MS = 40;
/** It takes a message a second in a chat, and 20 a minute in a group, over all its topics. */
const CHAT_GAP_MS = { private: 1050, group: 3100 };
const BAD_TOKEN =
  "Telegram does not accept the bot token. @BotFather shows it under /mybots; put it in telegram.token or TELEGRAM_BOT_TOKEN.";

export const failedWith = (error: unknown, ...codes: number[]): error is GrammyError =>
  error instanceof GrammyError && codes.includes(error.error_code);

/** The fault is in what was sent, and not in the chat, so it is no use waiting. */
export const isBadMessage = (error: unknown): error is GrammyError =>
  failedWith(error, 400, 404, 413) && !/\bchat\b|chat_|rights|topic|thread/i.test(error.description);

function apiAt({ token, apiRoot, agent }: BotAddress, stopping: AbortSignal): Api {
  if (!/^\d+:[\w-]+$/.test(token)) throw misuse("That is not a bot token, which is a number, a colon and letters.");
  const api = new Api(token, { apiRoot, timeoutSeconds: TIMEOUT_SECONDS, baseFetchConfig: agent && { agent } });
  // grammY's type for a signal is that of a polyfill.
  api.config.use((send, method, payload, signal) => send(method, payload, stopping as unknown as typeof signal));
  return api;
}

/** The underlying error's message holds the URL, and so the token. */
function causeOf(error: unknown): string | undefined {
  if (error instanceof HttpError) return systemCodeOf(error.error) ?? "no usable answer";
  return error instanceof GrammyError && error.error_code >= 500 ? `HTTP ${error.error_code}` : undefined;
}

/** One try. */
export function identify(address: BotAddress, signal: AbortSignal): Promise<UserFromGetMe> {
  return apiAt(address, signal)
    .getMe()
    .catch((error: unknown) => {
      throw failedWith(error, 401, 404)
        ? misuse(BAD_TOKEN)
        : refusal(`Telegram cannot be reached (${causeOf(error)}).`);
    });
}

export class TelegramClient {
  readonly #api: Api;
  readonly #host: string;
  readonly #stopping: AbortSignal;
  readonly #warn: (text: string) => void;
  readonly #turns = new Map<number, Promise<void>>();
  #isDown = false;
  #nextSendAt = 0;
  #rateLimitedUntil = 0;

  constructor(address: BotAddress, stopping: AbortSignal, warn: (text: string) => void) {
    this.#api = apiAt(address, stopping);
    this.#host = new URL(address.apiRoot).host;
    this.#stopping = stopping;
    this.#warn = warn;
  }

  /** Telegram has asked for a pause, which is not over. */
  get isRateLimited(): boolean {
    return Date.now() < this.#rateLimitedUntil;
  }

  /** Sits out flood limits and outages, for however long. Rejects with what Telegram refuses. */
  async call<Result>(request: (api: Api) => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      try {
        const result = await request(this.#api);
        if (this.#isDown) this.#warn("Telegram answers again.");
        this.#isDown = false;
        return result;
      } catch (error) {
        this.#stopping.throwIfAborted();
        // Once the token has worked, a 404 means a method that this server lacks.
        if (failedWith(error, 401) || (failedWith(error, 404) && error.method === "getMe")) throw misuse(BAD_TOKEN);
        const cause = causeOf(error);
        if (!cause && !failedWith(error, 429)) throw error;
        if (cause && !this.#isDown)
          this.#warn(`${this.#host} cannot be reached (${cause}). The work goes on, and messages wait.`);
        this.#isDown ||= cause !== undefined;
        const askedSeconds = failedWith(error, 429) ? error.parameters.retry_after : undefined;
        if (askedSeconds) this.#rateLimitedUntil = Math.max(this.#rateLimitedUntil, Date.now() + askedSeconds * 1000);
        await this.pause(askedSeconds ? askedSeconds * 1000 : Math.min(1000 * 2 ** failures, MAX_BACKOFF_MS));
      }
    }
  }

  /** For what is worth nothing later, such as the typing indicator. */
  tryOnce(request: (api: Api) => Promise<unknown>): void {
    if (!this.#isDown) request(this.#api).catch(() => {});
  }

  /** Runs `send` when the chat may get one more message, and resolves when it may get the next. */
  inTurn(chat: number, send: () => Promise<void>): Promise<void> {
    const turn = Promise.resolve(this.#turns.get(chat)).then(async () => {
      await this.#throttle();
      await send();
      await this.pause(chat < 0 ? CHAT_GAP_MS.group : CHAT_GAP_MS.private);
    });
    this.#turns.set(
      chat,
      turn.catch(() => {}),
    );
    return turn;
  }

  /** Resolves when one more message may go to any chat. */
  #throttle(): Promise<void> {
    const at = Math.max(Date.now(), this.#nextSendAt);
    this.#nextSendAt = at + GAP_MS;
    return this.pause(at - Date.now());
  }

  pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#stopping });
  }
}
