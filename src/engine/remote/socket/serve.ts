import { once } from "node:events";
import { mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Connection } from "../../../protocol/index.ts";
import { type FromClient, type FromOwner, faultOf, lineOf, onMessages, WIRE_VERSION } from "./wire.ts";

/** A client that falls this far behind, beyond its snapshot, is dropped. It can come back for a new one. */
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;
const GOODBYE_MS = 1000;

export interface Listening {
  path: string;
  close(): void;
}

/** Listens in a folder that only this user can enter. A socket's path must be short, so that is not the session's. */
export async function serve(admit: () => Connection): Promise<Listening> {
  const path = join(mkdtempSync(join(tmpdir(), "flotilla-")), "socket");
  const server = createServer((socket) => attend(socket.unref(), admit())).unref();
  await once(server.listen(path), "listening");
  server.on("error", () => {});
  return {
    path,
    close() {
      server.close();
      clearSocket(path);
    },
  };
}

/** Also for one that a dead process left behind. */
export function clearSocket(path: string): void {
  try {
    rmSync(path, { force: true });
    rmdirSync(dirname(path));
  } catch {
    // It is gone already, or the system will clear it with the other temporary files.
  }
}

function attend(socket: Socket, session: Connection): void {
  const watches = new Map<number, () => void>();
  let snapshotBytes = 0;
  function send(message: FromOwner): void {
    if (!socket.writable) return;
    const line = lineOf(message);
    if ("update" in message && message.update.type === "snapshot") snapshotBytes = Buffer.byteLength(line);
    socket.write(line);
    if (socket.writableLength > MAX_UNREAD_BYTES + snapshotBytes) socket.destroy();
  }

  async function handle(message: FromClient): Promise<void> {
    const { id } = message;
    if ("command" in message) send({ id, reply: await session.request(message.command) });
    else if ("watch" in message)
      watches.set(
        id,
        session.watch((update) => send({ id, update }), message.watch),
      );
    else {
      watches.get(id)?.();
      watches.delete(id);
    }
  }

  send({ version: WIRE_VERSION });
  onMessages<FromClient>(socket, (message) =>
    handle(message).catch((error) => send({ id: message.id, fault: faultOf(error) })),
  );
  socket.once("close", () => session.close());
  void session.closed.then((reason) => {
    if (socket.writable) socket.end(lineOf({ closed: faultOf(reason) }));
    setTimeout(() => socket.destroy(), GOODBYE_MS).unref();
  });
}
