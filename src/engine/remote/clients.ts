import { once } from "node:events";
import { type Connection, refusal } from "../../protocol/index.ts";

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
