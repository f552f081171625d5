// What the user has typed in a workspace, a JSON string a line, for the editor's history.

import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../util/index.ts";
import { workspaceKey } from "./catalog.ts";

const KEPT = 100;

export interface InputHistory {
  /** Oldest first. */
  readonly entries: readonly string[];
  add(text: string): void;
}

export function inputHistory(home: string, cwd: string): InputHistory {
  const path = join(home, "sessions", workspaceKey(cwd), "history.jsonl");
  const lines = attempt(() => readFileSync(path, "utf8"))?.split("\n") ?? [];
  if (lines.length > 5 * KEPT) attempt(() => writeFileSync(path, lines.slice(-KEPT).join("\n")));
  const entries = lines.slice(-KEPT).flatMap((line) => attempt(() => String(JSON.parse(line))) ?? []);
  return {
    entries,
    add(text) {
      entries.push(text);
      // The journal keeps every message, so a fault here must not stop the chat.
      attempt(() => {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        appendFileSync(path, `${JSON.stringify(text)}\n`, { mode: 0o600 });
      });
    },
  };
}
