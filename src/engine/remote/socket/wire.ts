// What goes over the socket: one JSON object a line.
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import {
  type Command,
  type ErrorCode,
  FlotillaError,
  type Reply,
  type Update,
  type WatchOptions,
} from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";

/** Both ends fold the same events, so they have to agree on them. */
export const WIRE_VERSION = 2;

export interface Fault {
  code: ErrorCode;
  message: string;
}

/** `id` is the client's own number for a request or a watch. */
export type FromClient = { id: number } & ({ command: Command } | { watch: WatchOptions } | { unwatch: true });

export type FromOwner =
  | { version: number }
  | { closed: Fault }
  | ({ id: number } & ({ reply: Reply } | { fault: Fault } | { update: Update }));

export const faultOf = (error: unknown): Fault => ({
  code: error instanceof FlotillaError ? error.code : "refused",
  message: messageOf(error),
});

/** readline breaks at the Unicode separators too, which JSON leaves raw. */
export const lineOf = (message: FromClient | FromOwner): string =>
  `${JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;

/** Whatever goes wrong ends the connection, and nothing else. */
export function onMessages<Message>(socket: Socket, listener: (message: Message) => void): void {
  createInterface({ input: socket })
    .on("error", () => socket.destroy())
    .on("line", (line) => {
      let message: Message;
      try {
        message = { ...JSON.parse(line) };
      } catch {
        return void socket.destroy();
      }
      listener(message);
    });
  socket.on("error", () => {});
}
