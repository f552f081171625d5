// A session's updates as server-sent events. Nothing here waits for the reader.
import type { ServerResponse } from "node:http";
import type { Connection } from "../../../protocol/index.ts";

const HEARTBEAT_MS = 15_000;
const STALLED_MS = 60_000;
/** Updates that follow a write within this time share the next one. A map sends thousands a second. */
const GATHER_MS = 8;
/** Besides the latest snapshot, which may be longer than this. */
const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;

/** A reader that is too slow is dropped, and gets a new snapshot when it comes back. */
export function eventStream(session: Connection, outgoing: ServerResponse, stopping: AbortSignal): ReadableStream {
  let isOpen = true;
  let snapshotBytes = 0;

  function start(stream: ReadableStreamDefaultController<Uint8Array>): void {
    let [gathered, flushedAt] = ["", 0];
    let timer: NodeJS.Timeout | undefined;

    function flush(): void {
      clearTimeout(timer);
      if (-(stream.desiredSize ?? 0) > MAX_BACKLOG_BYTES + snapshotBytes) outgoing.destroy();
      else if (isOpen && gathered) stream.enqueue(Buffer.from(gathered));
      [gathered, flushedAt, timer] = ["", performance.now(), undefined];
    }

    function send(text: string): void {
      gathered += `${text}\n\n`;
      if (performance.now() - flushedAt >= GATHER_MS) flush();
      else timer ??= setTimeout(flush, GATHER_MS);
    }

    const heartbeat = setInterval(() => send(": heartbeat"), HEARTBEAT_MS);
    const leave = () => void session.close();
    session.watch(
      (update) => {
        const text = `data: ${JSON.stringify(update)}`;
        if (update.type === "snapshot") snapshotBytes = Buffer.byteLength(text);
        send(text);
      },
      { attended: true, transcripts: true },
    );
    stopping.addEventListener("abort", leave);
    outgoing.setTimeout(STALLED_MS, () => outgoing.destroy()).once("close", leave);
    void session.closed.then(() => {
      clearInterval(heartbeat);
      stopping.removeEventListener("abort", leave);
      flush();
      if (isOpen) stream.close();
    });
  }

  function cancel(): void {
    isOpen = false;
  }

  return new ReadableStream({ start, cancel }, new ByteLengthQueuingStrategy({ highWaterMark: 0 }));
}
