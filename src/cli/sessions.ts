// `flotilla sessions`: lists, searches and deletes.
import { createInterface } from "node:readline/promises";
import {
  deleteSession,
  findSession,
  homeOf,
  type Location,
  listSessions,
  searchSessions,
  seemsOwned,
  workspaceOf,
} from "../engine/index.ts";
import { asMisuse, misuse } from "../protocol/index.ts";
import { formatLocalTime, formatTable, oneLine, plainText, shortId } from "../text/index.ts";
import { err, out } from "./streams.ts";

interface Options extends Location {
  search?: string;
  delete?: string;
}

/** `rest` is what followed the options, such as the further words of a search without quotes. */
export async function sessions({ cwd, search, delete: id }: Options, rest: readonly string[]): Promise<void> {
  if (id !== undefined && (search !== undefined || rest.length > 0))
    throw misuse("--delete takes one id, and no search.");
  if (id !== undefined) return remove(id);
  if (search === undefined && rest.length > 0) throw misuse("To search the sessions, put --search before the words.");
  const all = listSessions(homeOf({}), cwd && workspaceOf({ cwd })).filter(({ blank }) => !blank);
  const found = search === undefined ? all : await searchSessions(all, [search, ...rest].join(" "));
  if (found.length === 0) return out(all.length > 0 ? "No session has all those words." : "There are no sessions yet.");
  const rows = found.map((session) => [
    session.id,
    formatLocalTime(session.updatedAt),
    session.problem ? "unreadable" : seemsOwned(session) ? "open" : "closed",
    session.cwd,
    session.starter ? `(background) ${session.title}` : session.title,
  ]);
  out(plainText(formatTable([["Id", "Last active", "State", "Workspace", "Title"], ...rows])));
  for (const { problem } of found) if (problem) err(plainText(`warning: ${problem}`));
}

async function remove(id: string): Promise<void> {
  if (!id.trim()) throw misuse("--delete needs an id. flotilla sessions lists them.");
  const session = asMisuse(() => findSession(homeOf({}), id));
  const question = `Delete session ${shortId(session.id)} "${oneLine(session.title)}" for good? Your files stay as they are. [y/N] `;
  const isWanted = !(process.stdin.isTTY && process.stderr.isTTY) || (await confirm(question));
  out(isWanted ? plainText(deleteSession(homeOf({}), session)) : "Nothing was deleted.");
}

async function confirm(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => lines.once("close", () => resolve("")));
  const answer = await Promise.race([lines.question(question).catch(() => ""), closed]);
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
