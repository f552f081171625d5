// The command table as Telegram has it: a menu whose names are one word, the bot's own commands, and the user's.
import type { BotCommand } from "grammy/types";
import { isBuiltInName, ownCommandIn, SLASH_COMMANDS, type SlashCommand } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { bold, plain, type Span } from "./markup/spans.ts";

/** These two leave a terminal. */
const TABLE = SLASH_COMMANDS.filter(({ name }) => name !== "quit" && name !== "detach");

const wordFor = (name: string): string => name.replace(":", " task").replaceAll(" ", "_");

export const MENU: BotCommand[] = [
  ...TABLE.map(({ name, takes, does }) => ({
    command: wordFor(name),
    description: takes ? `${takes}: ${does}` : does,
  })),
  { command: "attach", description: "[id]: Join a session that is live in a terminal or the browser" },
];

const BOT_COMMANDS = [...MENU.map(({ command }) => command), "start", "pair"];

const isTaken = (word: string): boolean => BOT_COMMANDS.includes(word) || isBuiltInName(word);

/** Telegram's link ends at a `-` or `:`, so a tap on `/stop-server` would send `/stop`. */
const underscored = (name: string): string => name.replace(/[-:.]/g, "_");

/** A spelling that can be tapped, if there is one that means nothing else. */
function linkFor({ name }: SlashCommand, own: readonly SlashCommand[]): string | undefined {
  const word = underscored(name);
  const isShared = word !== name && own.some((other) => other.name !== name && underscored(other.name) === word);
  return /^\w{1,32}$/.test(word) && !isTaken(word) && !isShared ? word : undefined;
}

export function helpWith(own: readonly SlashCommand[]): Span[] {
  const table = MENU.map(
    ({ command, description }) => `/${command} ${/^[<[]/.test(description) ? "" : "· "}${description}`,
  );
  const rows = own
    .filter(({ name }) => !isTaken(name))
    .flatMap((command): Span[] => {
      const { name, takes, does } = command;
      const link = linkFor(command, own);
      // Telegram links nothing within code.
      const head = link ? plain(`/${link}`) : { text: `/${oneLine(name)}`, tags: ["code"] };
      return [plain("\n"), head, plain(` ${oneLine(takes ? `${takes}: ${does}` : `· ${does}`, 200)}`)];
    });
  return [plain(table.join("\n")), ...(rows.length > 0 ? [bold("\n\nYour skills and commands"), ...rows] : [])];
}

export function mayBeOwnCommand(text: string): boolean {
  const call = ownCommandIn(text);
  return call !== undefined && !isTaken(call.name);
}

/** As the session spells it, if it calls one of the user's skills or command files. */
export function asOwnCommand(text: string, own: readonly SlashCommand[]): string | undefined {
  const call = ownCommandIn(text);
  if (!call) return undefined;
  const command = own.find(({ name }) => name === call.name) ?? own.find((each) => linkFor(each, own) === call.name);
  return command && `/${command.name} ${call.args}`.trimEnd();
}

/** As the table spells it, or undefined if it is addressed to another bot. */
export function canonicalCommand(typed: string, username: string): string | undefined {
  const [addressed, command, addressee = username] = /^(\/[^\s/@]+)@(\w+)(?=[\s:]|$)/.exec(typed) ?? [];
  if (addressee.toLowerCase() !== username.toLowerCase()) return undefined;
  const text = addressed ? command + typed.slice(addressed.length) : typed;
  const [head = "", word = ""] = /^\/(\w+)(?=[\s:]|$)/.exec(text) ?? [];
  if (!head) return text;
  const name = TABLE.find((command) => wordFor(command.name) === word.toLowerCase())?.name ?? word;
  const rest = text.slice(head.length);
  return `/${name}${name.endsWith(":") ? rest.replace(/^:/, "") : rest}`;
}
