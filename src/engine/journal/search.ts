// Finds sessions by their words. Each one's words are cached beside its journal, as its summary is.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { folderOf, misuse, textIn } from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";
import { replacePrivately } from "../os/index.ts";
import { lookAt, type StoredSession } from "./queries.ts";
import { type SessionSummary, stampOf } from "./summary.ts";

const wordsIn = (text: string): string[] =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .split(/[\s"]+/)
    .filter(Boolean);

/** Those that have every word, or a longer one that holds it, in any order. */
export async function searchSessions(sessions: readonly SessionSummary[], query: string): Promise<SessionSummary[]> {
  const wanted = wordsIn(query);
  if (wanted.length === 0) throw misuse("Give the words to search for.");
  const found: SessionSummary[] = [];
  for (const session of sessions) {
    const path = folderOf(session) ?? "";
    const words = [...wordsIn(`${session.title} ${basename(path)}`), attempt(() => wordsOf(session.folder))].join(" ");
    // Every path has words such as "home", so only what is typed as a path is looked for in one.
    const isInPath = (word: string) => word.includes("/") && path.toLowerCase().includes(word);
    if (wanted.every((word) => words.includes(word) || isInPath(word))) found.push(session);
    await nextTurn();
  }
  return found;
}

function wordsOf(folder: string): string {
  const [path, stamp] = [`${folder}/words.txt`, `${stampOf(folder)}\n`];
  const cached = attempt(() => readFileSync(path, "utf8"));
  if (cached?.startsWith(stamp)) return cached.slice(stamp.length);
  const words = [...new Set(lookAt(folder, textsIn).flatMap(wordsIn))].join(" ");
  attempt(() => replacePrivately(path, stamp + words, { flush: false }));
  return words;
}

/** What the user and the main agent have written to each other. */
const textsIn = ({ state, queries }: StoredSession): string[] =>
  Object.values(state.agents)
    .flatMap(({ id, depth }) => (depth === 0 ? queries.eventsOf(id) : []))
    .flatMap((event) => {
      if (event.type === "replied") return textIn(event.parts);
      return event.type === "letter_queued" && event.letter.kind === "user" ? event.letter.text : [];
    });
