import { once } from "node:events";
import { type Connection, refusal } from "../../protocol/index.ts";

/** Those of each session that have not left. A promise would hold on to every guest that ever waited on it. */
const guestLists = new WeakMap<Connection, Set<AbortController>>();

function guestsOf(session: Connection): Set<AbortController> {
  const known = guestLists.get(session);
  if (known) return known;
  const guests = new Set<AbortController>();
  guestLists.set(session, guests);
  void session.closed.then((reason) => {
    guestLists.delete(session);
    for (const guest of guests) guest.abort(reason);
  });
  return guests;
}

/** A connection of its own to a session: to close it ends its watches, and leaves the session open. */
export function clientOf(session: Connection, mayAttend = true): Connection {
  const stops = new Set<() => void>();
  const stay = new AbortController();
  const guests = guestsOf(session).add(stay);
  return {
    closed: once(stay.signal, "abort").then(() => stay.signal.reason),
    request: (command) => session.request(command),
    watch(listener, options) {
      const stop = session.watch(listener, { ...options, attended: options.attended && mayAttend });
      stops.add(stop);
      return () => void (stops.delete(stop) && stop());
    },
    async close() {
      for (const stop of stops) stop();
      stops.clear();
      guests.delete(stay);
      stay.abort(refusal("The connection is closed."));
    },
  };
}
