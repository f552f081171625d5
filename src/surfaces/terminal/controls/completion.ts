// Completes slash commands, their first argument, and @files.
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from "@earendil-works/pi-tui";
import { type FleetState, oneLine, runOf, SLASH_COMMANDS, subagentsOf } from "../../../protocol/index.ts";

const MOST_FILES = 50;
const MENTION = /(?<=^|[\s([{<`])@[^\s@]*$/;

export function completion(state: FleetState, listFiles: () => Promise<string[]>): AutocompleteProvider {
  return {
    async getSuggestions(lines, row, column) {
      const typed = lines[row]?.slice(0, column) ?? "";
      const mention = MENTION.exec(typed)?.[0];
      if (mention) return { prefix: mention, items: filesFor(mention.slice(1), await listFiles()) };
      const isCommand = lines.length === 1 && typed === lines[0] && typed.startsWith("/");
      return isCommand ? { prefix: typed, items: commandsFor(typed, state) } : null;
    },

    applyCompletion(lines, cursorLine, cursorCol, { value }, prefix) {
      const line = lines[cursorLine] ?? "";
      const start = cursorCol - prefix.length;
      // Fast typing can outrun the suggestions.
      if (line.slice(start, cursorCol) !== prefix) return { lines, cursorLine, cursorCol };
      const completed = line.slice(0, start) + value + line.slice(cursorCol);
      return { lines: lines.with(cursorLine, completed), cursorLine, cursorCol: start + value.length };
    },
  };
}

function filesFor(query: string, files: string[]): AutocompleteItem[] {
  const depthOf = (path: string) => path.split("/").length;
  const found = query ? fuzzyFilter(files, query, String) : files.toSorted((a, b) => depthOf(a) - depthOf(b));
  return found.slice(0, MOST_FILES).map((path) => {
    const name = oneLine(path, 1000);
    return { value: name.includes(" ") ? `@"${name}" ` : `@${name} `, label: name };
  });
}

/** A value that ends in a space needs more after it. */
function commandsFor(typed: string, state: FleetState): AutocompleteItem[] {
  const wanted = typed.toLowerCase();
  const items = SLASH_COMMANDS.flatMap(({ name, takes = "", does }) => {
    if (!wanted.startsWith(`/${name} `) || !takes)
      return {
        value: `/${name}${takes.startsWith("<") ? " " : ""}`,
        label: `/${name} ${takes.replace(/ \[.*/, "")}`.trim(),
        description: does,
      };
    const [slot = "", next = ""] = takes.split(" ");
    const more = next.startsWith("<") ? " " : "";
    const words = wanted === `/${name} ` && slot.startsWith("[") ? [] : argumentsFor(slot.slice(1, -1), name, state);
    return words.map((word) => ({ ...word, value: `/${name} ${word.label}${more}` }));
  });
  const isExact = ({ value }: AutocompleteItem) => value.trim() === wanted.trim();
  const found = items.filter((item) => item.value.startsWith(wanted) || isExact(item));
  return [...found.filter(isExact), ...found.filter((item) => !isExact(item))];
}

function argumentsFor(slot: string, command: string, state: FleetState): Omit<AutocompleteItem, "value">[] {
  const words = slot.split("|");
  const agents = (words.includes("id") && command !== "resume" ? subagentsOf(state) : []).map((agent) => {
    const { status, description } = runOf(agent);
    return { label: agent.ref, description: `${status} · ${oneLine(description)}` };
  });
  const keywords = words.length > 1 ? words.filter((word) => word !== "id") : [];
  return [...agents, ...keywords.map((label) => ({ label }))];
}
