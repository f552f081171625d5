import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type Choices, type Fact, MAIN_REF } from "../../protocol/index.ts";
import { Journal, sessionFolder } from "../journal/index.ts";

export const newMainAgent = (kind: string): Extract<Fact, { type: "agent_created" }> => ({
  type: "agent_created",
  agent: randomUUID(),
  ref: MAIN_REF,
  kind,
  depth: 0,
});

/** With no `cwd`, the session is private. */
export function createSession(
  { home, cwd }: { home: string; cwd?: string },
  { kind, follows, choices }: { kind: string; follows?: string; choices: Choices },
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
