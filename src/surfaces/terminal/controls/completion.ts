// Completes slash commands, their first argument, and @files.
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from "@earendil-works/pi-tui";
import { completeCommand, completeMention, mentionAtEnd } from "../../../display/index.ts";
import type { View } from "../../../protocol/index.ts";

const MAX_FILES = 50;

export function completion(view: View, listFiles: () => Promise<string[]>): AutocompleteProvider {
  return {
    async getSuggestions(lines, row, column) {
      if (lines[0]?.startsWith("!")) return null;
      const typed = lines[row]?.slice(0, column) ?? "";
      const mention = mentionAtEnd(typed);
      if (mention) return { prefix: mention, items: filesFor(mention.slice(1), await listFiles()) };
      const isCommand = lines.length === 1 && typed === lines[0] && typed.startsWith("/");
      return isCommand ? { prefix: typed, items: completeCommand(typed, view) } : null;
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
  return found.slice(0, MAX_FILES).map(completeMention);
}
