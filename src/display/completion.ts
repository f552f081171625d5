// Completes slash commands, their arguments and @files, and filters menus.
import {
  type Agent,
  type FleetState,
  ITEM_FILTERS,
  liveSubagents,
  type Menu,
  type MenuOption,
  mapsOf,
  runOf,
  SLASH_COMMANDS,
  subagentsOf,
  type View,
} from "../protocol/index.ts";
import { oneLine } from "../text/index.ts";
import { describeProgress } from "./maps.ts";

export interface Completion {
  /** One that ends in a space needs more after it. */
  value: string;
  label: string;
  description?: string;
}

const MENTION = /(?<=^|[\s([{<`])@[^\s@]*$/;

export const mentionAtEnd = (typed: string): string | undefined => MENTION.exec(typed)?.[0];

export function completeMention(path: string): Completion {
  const name = oneLine(path, 1000);
  return { value: name.includes(" ") ? `@"${name}" ` : `@${name} `, label: name };
}

export function completeCommand(
  typed: string,
  { state, commands = [] }: Pick<View, "state" | "commands">,
): Completion[] {
  const wanted = typed.toLowerCase();
  const items = SLASH_COMMANDS.flatMap(({ name, takes = "", does }): Completion | Completion[] => {
    if (!wanted.startsWith(`/${name} `) || !takes)
      return {
        value: `/${name}${takes.startsWith("<") ? " " : ""}`,
        label: `/${name} ${takes.replace(/ \[.*/, "")}`.trim(),
        description: does,
      };
    const [slot = "", next = ""] = takes.split(" ");
    const more = next.startsWith("<") ? " " : "";
    const [first = "", second] = wanted.slice(name.length + 2).split(" ");
    if (next === "[status]" && second)
      return ITEM_FILTERS.map((label) => ({ label, value: `/${name} ${first} ${label}` }));
    const words =
      wanted === `/${name} ` && slot.startsWith("[") ? [] : argumentsFor(slot.slice(1, -1), name, first, state);
    return words.map((word) => ({ ...word, value: `/${name} ${word.label}${more}` }));
  });
  for (const { name, takes, does } of commands)
    items.push({
      value: `/${name}${takes?.startsWith("<") ? " " : ""}`,
      label: `/${name} ${takes ?? ""}`.trim(),
      description: does,
    });
  const isExact = ({ value }: Completion) => value.trim() === wanted.trim();
  const found = items.filter((item) => item.value.startsWith(wanted) || isExact(item));
  return [...found.filter(isExact), ...found.filter((item) => !isExact(item))];
}

function argumentsFor(slot: string, command: string, typed: string, state: FleetState): Omit<Completion, "value">[] {
  const words = slot.split("|");
  const agents = agentsFor(words, command, typed, state).map((agent) => {
    const { status, description } = runOf(agent);
    const progress = agent.map ? ` · ${describeProgress(agent)}` : "";
    return { label: agent.ref, description: `${status}${progress} · ${oneLine(description)}` };
  });
  const keywords = words.length > 1 ? words.filter((word) => word !== "id") : [];
  return [...agents, ...keywords.map((label) => ({ label }))];
}

/** Items are too many to offer unasked, so those at work come after the dot of `m1.`. A map cannot be steered. */
function agentsFor(words: readonly string[], command: string, typed: string, state: FleetState): Agent[] {
  if (words.includes("ref")) return mapsOf(state);
  if (!words.includes("id") || command === "resume") return [];
  // Enter would turn the ref of a finished item, m1.7, into that of one at work, m1.70.
  if (typed.endsWith(".")) return liveSubagents(state).filter(({ item }) => item);
  return subagentsOf(state).filter(({ map }) => !map || command !== "agents steer");
}

/** An exact match comes first. Where the menu allows it, what was typed is offered last. */
export function optionsMatching({ options, search }: Pick<Menu, "options" | "search">, typed: string): MenuOption[] {
  const words = typed.toLowerCase().split(/\s+/);
  const isExact = ({ value }: MenuOption) => value === typed;
  const found = options.filter(({ label, detail }) =>
    words.every((word) => `${label} ${detail ?? ""}`.toLowerCase().includes(word)),
  );
  const own =
    search === "free" && typed && !found.some(isExact) ? [{ value: typed, label: typed, detail: "as typed" }] : [];
  return [...found.filter(isExact), ...found.filter((option) => !isExact(option)), ...own];
}
