import { didYouMean } from "../../text/index.ts";
import { misuse } from "../errors.ts";
import { isBuiltInName, SLASH_COMMANDS, type SlashCommand, type SlashName, usageOf } from "./table.ts";

export interface SlashCall {
  name: SlashName;
  args: string[];
}

/** What a command means when nothing follows it. */
const BARE: Record<string, SlashName> = { code: "code status", bg: "bg list", exit: "quit" };

const LONGEST_FIRST = SLASH_COMMANDS.toSorted((a, b) => b.name.length - a.name.length);

const COMMAND = /^\/([a-z][\w-]*)(?=[\s:]|$)(.*)$/is;

/** True also of a mistyped one, but not of text that starts with a path such as `/usr/bin`. */
export const isSlashCommand = (input: string): boolean => COMMAND.test(input.trim());

/** The first word, if it could name a skill or a command file, and what follows it. */
export function ownCommandIn(input: string): { name: string; args: string } | undefined {
  const [, word, args = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(input.trim()) ?? [];
  const name = word?.toLowerCase();
  return name && !isBuiltInName(name) && !name.startsWith("bg:") ? { name, args } : undefined;
}

/** Undefined for ordinary text. `others` are the user's own commands, which a mistyped one may have meant. */
export function parseSlash(input: string, others: readonly SlashCommand[] = []): SlashCall | undefined {
  const [, typed, rest = ""] = COMMAND.exec(input.trim()) ?? [];
  if (!typed) return undefined;
  const head = typed.toLowerCase();
  const bare = rest === "" && Object.hasOwn(BARE, head) ? BARE[head] : undefined;
  if (bare) return { name: bare, args: [] };

  const line = head + rest.replace(/^\s*:\s*/, ": ");
  const family = SLASH_COMMANDS.filter(({ name }) => name.split(/[ :]/)[0] === head);
  const command = LONGEST_FIRST.find((candidate) => selector(candidate).test(line));
  const args = command && splitArguments(command, line.replace(selector(command), ""));
  if (command && args) return { name: command.name, args };
  if (command?.name.includes(" ")) throw misuse(`Usage: ${usageOf(command)}`);
  if (family.length > 0) throw misuse(`Usage: ${family.map(usageOf).join("\n       ")}`);

  const heads = SLASH_COMMANDS.map(({ name }) => `/${name.replace(/[ :].*/, "")}`);
  heads.push(...others.map(({ name }) => `/${name}`));
  const asText = rest ? " To send it as text, put it in quotes." : "";
  throw misuse(`There is no command /${head.slice(0, 40)}.${didYouMean(`/${head}`, heads)} /help lists them.${asText}`);
}

const selector = ({ name }: SlashCommand): RegExp => new RegExp(`^${name.replaceAll(" ", "\\s+")}(\\s+|$)`, "i");

function splitArguments({ takes }: SlashCommand, text: string): string[] | undefined {
  const slots = takes?.split(" ") ?? [];
  const args: string[] = [];
  let rest = text;
  for (const [index, slot] of slots.entries()) {
    if (!rest) return slot.startsWith("<") ? undefined : args;
    const arg = index === slots.length - 1 ? rest : (rest.split(/\s/, 1)[0] ?? "");
    args.push(arg);
    rest = rest.slice(arg.length).trimStart();
  }
  return rest ? undefined : args;
}
