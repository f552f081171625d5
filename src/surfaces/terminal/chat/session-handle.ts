// The terminal's connection to one session: its view, kept up to date, and its commands.
import {
  type Client,
  type Command,
  type Mirror,
  mirror,
  type Reply,
  type SessionEvent,
} from "../../../protocol/index.ts";

const FILES_FRESH_MS = 5000;

export interface SessionHandle {
  readonly view: Mirror;
  /** The listener first gets the events that arrived before it was added. */
  listen(listener: (event: SessionEvent) => void): void;
  send(command: Command): Promise<Reply>;
  files(): Promise<string[]>;
}

export async function attachTo(client: Client): Promise<SessionHandle> {
  const early: SessionEvent[] = [];
  let notify = (event: SessionEvent): void => void early.push(event);
  let listing = { at: 0, files: Promise.resolve<string[]>([]) };
  return {
    view: await mirror(client, { attended: true, transcripts: true }, (event) => notify(event)),
    listen(listener) {
      notify = listener;
      for (const event of early) listener(event);
    },
    send: (command) => client.request(command),
    files() {
      if (Date.now() - listing.at > FILES_FRESH_MS) {
        const reply = client.request({ type: "files" }).catch((): Reply => ({}));
        listing = { at: Date.now(), files: reply.then(({ files = [] }) => files) };
      }
      return listing.files;
    },
  };
}
