import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { MAIN_REF, type NewEvent, type SessionOverrides } from "../../protocol/index.ts";
import { sessionFolder } from "./catalog.ts";
import { Journal } from "./journal.ts";

export const newMainAgent = (kind: string): Extract<NewEvent, { type: "agent_created" }> => ({
  type: "agent_created",
  agent: randomUUID(),
  ref: MAIN_REF,
  kind,
  depth: 0,
});

/** With no `cwd`, the session is private. */
export function createSession(
  { home, cwd }: { home: string; cwd?: string },
  { kind, follows, choices }: { kind: string; follows?: string; choices: SessionOverrides },
): { id: string; folder: string } {
  const id = randomUUID();
  const workspace = cwd ?? makeOwnFolder(join(home, "chats", id));
  const folder = sessionFolder(home, workspace, id);
  Journal.create(folder, [
    { type: "session_started", sessionId: id, cwd: workspace, follows, isPrivate: cwd ? undefined : true },
    newMainAgent(kind),
    { type: "choices_changed", choices },
  ]);
  return { id, folder };
}

function makeOwnFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return realpathSync(path);
}
