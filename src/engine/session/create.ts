import { randomUUID } from "node:crypto";
import { type Choices, type Fact, MAIN_REF } from "../../protocol/index.ts";
import { Journal, sessionFolder } from "../journal/index.ts";

export const newMainAgent = (kind: string): Fact => ({
  type: "agent_created",
  agent: randomUUID(),
  ref: MAIN_REF,
  kind,
  depth: 0,
});

export function createSession(
  { home, cwd }: { home: string; cwd: string },
  { kind, follows, choices }: { kind: string; follows?: string; choices: Choices },
): { id: string; folder: string } {
  const id = randomUUID();
  const folder = sessionFolder(home, cwd, id);
  Journal.create(folder, [
    { type: "session_started", sessionId: id, cwd, follows },
    newMainAgent(kind),
    { type: "choices_changed", choices },
  ]);
  return { id, folder };
}
