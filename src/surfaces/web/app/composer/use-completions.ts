import { useEffect, useState } from "react";
import { type Completion, completeCommand, completeMention, mentionAtEnd } from "../../../../display/index.ts";
import { useSession } from "../session/context.ts";

const MAX_FILES = 30;

/** Its `value` is the whole text, completed. */
export interface Suggestion extends Completion {
  /** Where the caret goes. */
  caret: number;
  isCommand: boolean;
}

/** For the `@file` that ends at the caret, or else the command that the text begins. */
export function useCompletions(text: string, caret: number): Suggestion[] {
  const session = useSession();
  const [files, setFiles] = useState<string[]>([]);
  const mention = mentionAtEnd(text.slice(Math.max(0, caret - 1000), caret));
  // Only an open session knows the user's own commands, and asking for its files opens it.
  const lacksCommands = text.startsWith("/") && !!session.view.isClosed;
  const wantsFiles = (mention !== undefined || lacksCommands) && !session.isUnfinished;
  useEffect(() => {
    if (!wantsFiles) return;
    // If the list cannot be loaded, there are no suggestions.
    session.send({ type: "files" }).then(
      (reply) => setFiles(reply.files ?? []),
      () => {},
    );
  }, [session, wantsFiles]);

  if (!mention)
    return (/^\/.*$/.test(text) ? completeCommand(text, session.view) : []).map((item) => ({
      ...item,
      caret: item.value.length,
      isCommand: true,
    }));
  const before = text.slice(0, caret - mention.length);
  // A completed mention brings its own space.
  const after = text.slice(caret).replace(/^ /, "");
  const wanted = mention.slice(1).toLowerCase();
  return files
    .filter((path) => path.toLowerCase().includes(wanted))
    .sort((a, b) => a.length - b.length)
    .slice(0, MAX_FILES)
    .map(completeMention)
    .map((item) => ({
      ...item,
      value: before + item.value + after,
      caret: (before + item.value).length,
      isCommand: false,
    }));
}
