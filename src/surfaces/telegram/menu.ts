// The command table as Telegram has it: a menu whose names are one word, and two commands of the bot's own.
import type { BotCommand } from "grammy/types";
import { SLASH_COMMANDS } from "../../protocol/index.ts";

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

export const HELP: string = MENU.map(
  ({ command, description }) => `/${command} ${/^[<[]/.test(description) ? "" : "· "}${description}`,
).join("\n");

/** As the table spells it, or undefined if it is addressed to another bot. */
export function canonicalCommand(text: string, username: string): string | undefined {
  const [head = "", word = "", addressee = username] = /^\/(\w+)(?:@(\w+))?(?=[\s:]|$)/.exec(text) ?? [];
  if (addressee.toLowerCase() !== username.toLowerCase()) return undefined;
  if (!head) return text;
  const name = TABLE.find((command) => wordFor(command.name) === word.toLowerCase())?.name ?? word;
  const rest = text.slice(head.length);
  return `/${name}${name.endsWith(":") ? rest.replace(/^:/, "") : rest}`;
}
