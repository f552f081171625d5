import { useEffect, useState } from "react";
import { type Completion, completeCommand, completeMention, mentionAtEnd } from "../../../../display/index.ts";
import { useSession } from "../session/context.ts";

const MAX_FILES = 30;

/** Each `value` is the whole text, completed. */
export function useCompletions(text: string): Completion[] {
  const session = useSession();
  const [files, setFiles] = useState<string[]>([]);
  const mention = mentionAtEnd(text.slice(-1000));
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

  if (!mention) return /^\/.*$/.test(text) ? completeCommand(text, session.view) : [];
  const wanted = mention.slice(1).toLowerCase();
  return files
    .filter((path) => path.toLowerCase().includes(wanted))
    .sort((a, b) => a.length - b.length)
    .slice(0, MAX_FILES)
    .map(completeMention)
    .map((item) => ({ ...item, value: text.slice(0, -mention.length) + item.value }));
}
