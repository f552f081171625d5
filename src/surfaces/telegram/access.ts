// Who may use the bot: the users in the settings, and those who have paired.
import { randomInt } from "node:crypto";
import type { Message, Update } from "grammy/types";
import { formatDuration, oneLine } from "../../text/index.ts";
import type { Bot } from "./context.ts";
import { textOf } from "./rich-message.ts";

/** Without the letters and digits that look alike. Eight of them hold 40 bits. */
const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const CODE_LENGTH = 8;
const CODE_LIFE_MS = 10 * 60_000;
const MAX_ATTEMPTS_PER_USER = 5;
const MAX_ATTEMPTS = 100;
const MAX_STRANGERS_LOGGED = 20;

export class AccessControl {
  readonly #bot: Bot;
  readonly #named = new Set<number>();
  #pairing?: { code: string; until: number; timer: NodeJS.Timeout; attempts: number[] };

  constructor(bot: Bot) {
    this.#bot = bot;
    if (bot.pair || bot.allowUsers.length + bot.store.paired.length === 0) this.#startPairing();
  }

  isAllowed(user: number): boolean {
    return this.#bot.allowUsers.includes(user) || this.#bot.store.paired.includes(user);
  }

  /** A stranger gets no answer, so as not to learn that the bot runs. The message that pairs one becomes a `/start`. */
  admit({ message, callback_query }: Update): boolean {
    const from = (message ?? callback_query)?.from;
    if (!from || message?.sender_chat) return false;
    if (this.isAllowed(from.id)) return true;
    if (message?.chat.type !== "private") return false;
    const name = `${oneLine(from.first_name, 40)} (user ${from.id})`;
    if (this.#pairs(from.id, message)) {
      this.#bot.store.paired.push(from.id);
      this.#bot.say(`Paired with ${name}.`);
      message.text = "/start";
      return true;
    }
    if (this.#named.size < MAX_STRANGERS_LOGGED && !this.#named.has(from.id)) {
      this.#named.add(from.id);
      this.#bot.warn(`Ignored ${name}. To let them in, use --pair or telegram.allowUsers.`);
    }
    return false;
  }

  #pairs(user: number, message: Message): boolean {
    const text = textOf(message) ?? "";
    const pairing = this.#pairing;
    const guess = text.replace(/^\/(start|pair)\S*|[\s-]/gi, "").toUpperCase();
    if (!pairing || message.forward_origin || guess.length !== CODE_LENGTH || Date.now() > pairing.until) return false;
    if (pairing.attempts.filter((other) => other === user).length >= MAX_ATTEMPTS_PER_USER) return false;
    const isRight = guess === pairing.code;
    if (!isRight && pairing.attempts.push(user) < MAX_ATTEMPTS) return false;
    clearTimeout(pairing.timer);
    this.#pairing = undefined;
    if (!isRight)
      this.#bot.warn("The code was guessed at too often, and is void. Start again with --pair for another.");
    return isRight;
  }

  #startPairing(): void {
    const { say, username } = this.#bot;
    const code = Array.from({ length: CODE_LENGTH }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join("");
    const timer = setTimeout(
      () => say("The pairing code has expired. Start again with --pair for another."),
      CODE_LIFE_MS,
    );
    this.#pairing = { code, until: Date.now() + CODE_LIFE_MS, timer: timer.unref(), attempts: [] };
    say(`Pairing code: ${code}`);
    say(
      `Send it to the bot, or open https://t.me/${username}?start=${code}. It works once, for ${formatDuration(CODE_LIFE_MS)}.`,
    );
  }
}
