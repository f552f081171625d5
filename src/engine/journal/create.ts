// Makes a new session, and the events that many parts of the engine commit.
import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type InboxMessage, MAIN_REF, misuse, type NewEvent, type SessionOverrides } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { sessionFolder } from "./catalog.ts";
import { Journal } from "./journal.ts";

export const newMainAgent = (kind: string): Extract<NewEvent, { type: "agent_created" }> => ({
  type: "agent_created",
  agent: randomUUID(),
  ref: MAIN_REF,
  kind,
  depth: 0,
});

interface NewSession {
  kind: string;
  follows?: string;
  choices: SessionOverrides;
  /** Gives the events of a conversation to go on from, for the new main agent. */
  copy?(main: string): NewEvent[];
}

/** With no `cwd`, the session is private. */
export function createSession(
  { home, cwd }: { home: string; cwd?: string },
  { kind, follows, choices, copy }: NewSession,
): { id: string; folder: string; workspace: string } {
  const id = randomUUID();
  const workspace = cwd ?? makeOwnFolder(join(home, "chats", id));
  const folder = sessionFolder(home, workspace, id);
  const main = newMainAgent(kind);
  Journal.create(folder, [
    { type: "session_started", sessionId: id, cwd: workspace, follows, isPrivate: cwd ? undefined : true },
    main,
    { type: "choices_changed", choices },
    ...(copy?.(main.agent) ?? []),
  ]);
  return { id, folder, workspace };
}

function makeOwnFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return realpathSync(path);
}

type Unsent<Each = InboxMessage> = Each extends InboxMessage ? Omit<Each, "id"> : never;

export const messageTo = (agent: string, message: Unsent, id: string = randomUUID()): NewEvent => ({
  type: "letter_queued",
  agent,
  letter: { id, ...message },
});

export const noteTo = (agent: string, text: string): NewEvent => messageTo(agent, { kind: "note", text });

export function renaming(typed: string): NewEvent {
  const title = oneLine(typed.trim().replace(/^"(.*)"$/s, "$1"), 100);
  if (!title) throw misuse("The title is empty.");
  return { type: "session_renamed", title };
}
