// Reads what a session has stored, in the documented format, for what no event tells a program.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import type { NewEvent } from "../../src/protocol/index.ts";

/** `home` is Flotilla's own folder or one above it, and holds one session. */
export function journalPath(home: string) {
  const paths = readdirSync(home, { recursive: true, encoding: "utf8" });
  return join(home, paths.find((path) => path.endsWith("journal.db")) ?? "no journal");
}

export function stored(home: string, type?: NewEvent["type"]): NewEvent[] {
  const database = new DatabaseSync(journalPath(home), { readOnly: true });
  const rows = database.prepare("SELECT fact FROM events ORDER BY seq").all();
  database.close();
  return rows.map(({ fact }) => JSON.parse(fact)).filter((fact) => !type || fact.type === type);
}
