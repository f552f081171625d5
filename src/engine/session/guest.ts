import { type Connection, refusal } from "../../protocol/index.ts";

/** A connection of its own to a session: to close it ends its watches, and leaves the session open. */
export function guestOf(session: Connection): Connection {
  const stops = new Set<() => void>();
  let leave = (_: unknown): void => {};
  const closed = new Promise((resolve) => {
    leave = resolve;
  });
  void session.closed.then(leave);
  return {
    closed,
    request: (command) => session.request(command),
    watch(listener, options) {
      const stop = session.watch(listener, options);
      stops.add(stop);
      return stop;
    },
    async close() {
      for (const stop of stops) stop();
      stops.clear();
      leave(refusal("The connection is closed."));
    },
  };
}
