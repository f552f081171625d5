// Connections to a session: to one that another process has open, and those that an owner hands to its clients.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Connection, refusal } from "../../protocol/index.ts";
import { isOwned, readPresence } from "../journal/index.ts";
import { dial } from "./socket/dial.ts";

const PATIENCE_MS = 5000;
const RETRY_MS = 50;

/** Undefined if nobody has it open. An owner that is still opening it, or closing it, is waited for. */
export async function connectToOwner(folder: string): Promise<Connection | undefined> {
  const isMoving = () => Date.now() - (readPresence(folder).movingSince ?? 0) < PATIENCE_MS;
  // To look at the lock takes it for a moment, which could shut the new owner out.
  while (isMoving()) await sleep(RETRY_MS);
  for (const deadline = Date.now() + PATIENCE_MS; isOwned({ folder }); await sleep(RETRY_MS)) {
    const { socket } = readPresence(folder);
    const connection = socket && (await dial(socket));
    if (connection) return connection;
    if (Date.now() > deadline) throw refusal("Another process has this session open, but does not let others join.");
  }
  return undefined;
}

/** Those of each session that have not left. A promise would hold on to every client that ever waited on it. */
const clientLists = new WeakMap<Connection, Set<AbortController>>();

function clientsOf(session: Connection): Set<AbortController> {
  const known = clientLists.get(session);
  if (known) return known;
  const clients = new Set<AbortController>();
  clientLists.set(session, clients);
  void session.closed.then((reason) => {
    clientLists.delete(session);
    for (const client of clients) client.abort(reason);
  });
  return clients;
}

/** A connection of its own to a session: to close it ends its watches, and leaves the session open. */
export function clientOf(session: Connection, mayAttend = true): Connection {
  const stops = new Set<() => void>();
  const open = new AbortController();
  const clients = clientsOf(session).add(open);
  return {
    closed: once(open.signal, "abort").then(() => open.signal.reason),
    request: (command) => session.request(command),
    watch(listener, options) {
      const stop = session.watch(listener, { ...options, attended: options.attended && mayAttend });
      stops.add(stop);
      return () => void (stops.delete(stop) && stop());
    },
    async close() {
      for (const stop of stops) stop();
      stops.clear();
      clients.delete(open);
      open.abort(refusal("The connection is closed."));
    },
  };
}
