import { misuse } from "../errors.ts";
import { nearest } from "../text.ts";
import { SLASH_COMMANDS, type SlashCommand, type SlashName, usageOf } from "./table.ts";

export interface SlashCall {
  name: SlashName;
  args: string[];
}

/** What a command means when nothing follows it. */
const BARE: Record<string, SlashName> = { code: "code status", bg: "bg list", exit: "quit" };

const LONGEST_FIRST = SLASH_COMMANDS.toSorted((a, b) => b.name.length - a.name.length);

/** Undefined for ordinary text, including text that starts with a path such as `/usr/bin`. */
export function parseSlash(input: string): SlashCall | undefined {
  const [, typed, rest = ""] = /^\/([a-z][\w-]*)(?=[\s:]|$)(.*)$/is.exec(input.trim()) ?? [];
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

  const guess = nearest(head.slice(0, 40), [...new Set(SLASH_COMMANDS.map(({ name }) => name.replace(/[ :].*/, "")))]);
  throw misuse(
    `There is no command /${head.slice(0, 40)}.${guess ? ` Did you mean /${guess}?` : ""} /help lists them.`,
  );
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
