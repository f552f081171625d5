import { asMisuse, type Connection } from "../../protocol/index.ts";
import { readPresence } from "../journal/index.ts";
import { connectToOwner } from "../remote/index.ts";
import { type OpenOptions, openSession, storedSession } from "../session/index.ts";

/** Joins the session if its owner is one of `whom`, and otherwise opens it here. Flags cannot be given to another process. */
export async function joinOrOpen(options: OpenOptions, whom: "anyone" | "servers"): Promise<Connection> {
  const stored = asMisuse(() => storedSession(options));
  const hasFlags = options.configFile || options.agent || Object.keys(options.choices ?? {}).length > 0;
  const isWelcome = stored && !hasFlags && (whom === "anyone" || readPresence(stored.folder).role === "server");
  return (isWelcome && (await connectToOwner(stored.folder))) || openSession(options);
}
