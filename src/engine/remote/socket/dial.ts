import { connect } from "node:net";
import { type Connection, FlotillaError, type Reply, refusal, type Update } from "../../../protocol/index.ts";
import { type Fault, type FromClient, type FromOwner, lineOf, onMessages, WIRE_VERSION } from "./wire.ts";

const HELLO_MS = 5000;

const errorOf = ({ code, message }: Fault): Error => new FlotillaError(code, message);

/** Undefined if nobody listens there. */
export function dial(path: string): Promise<Connection | undefined> {
  const socket = connect(path);
  const requests = new Map<number, { resolve(reply: Reply): void; reject(reason: unknown): void }>();
  const watches = new Map<number, (update: Update) => void>();
  const send = (message: FromClient) => socket.write(lineOf(message));
  let reason: Error = refusal("The process that had this session open has ended.");
  let count = 0;

  const closed = new Promise<unknown>((resolve) => socket.once("close", () => resolve(reason)));
  void closed.then(() => {
    for (const { reject } of requests.values()) reject(reason);
  });

  const connection: Connection = {
    closed,
    request: (command) =>
      new Promise((resolve, reject) => {
        if (socket.destroyed) return reject(reason);
        requests.set(++count, { resolve, reject });
        send({ id: count, command });
      }),
    watch(listener, options) {
      const id = ++count;
      watches.set(id, listener);
      send({ id, watch: options });
      return () => void (watches.delete(id) && socket.writable && send({ id, unwatch: true }));
    },
    async close() {
      socket.destroy();
      await closed;
    },
  };

  return new Promise((resolve, reject) => {
    const giveUp = (why: string) => {
      reject(refusal(why));
      socket.destroy();
    };
    const silence = setTimeout(
      () => giveUp("The process that has this session open does not answer. Is it suspended?"),
      HELLO_MS,
    );
    void closed.then(() => resolve(void clearTimeout(silence)));
    onMessages<FromOwner>(socket, (message) => {
      if ("version" in message) {
        clearTimeout(silence);
        if (message.version === WIRE_VERSION) resolve(connection);
        else giveUp("Another version of Flotilla has this session open. Use that version, or close it there.");
      } else if ("closed" in message) reason = errorOf(message.closed);
      else if ("update" in message) watches.get(message.id)?.(message.update);
      else if ("reply" in message) requests.get(message.id)?.resolve(message.reply);
      else if (watches.has(message.id)) {
        reason = errorOf(message.fault);
        socket.destroy();
      } else requests.get(message.id)?.reject(errorOf(message.fault));
      if ("id" in message) requests.delete(message.id);
    });
  });
}
