// The terminal's line to one session: its view, kept up to date, and its commands.
import {
  type Client,
  type Command,
  type Mirror,
  mirror,
  type Overview,
  type Reply,
  type SessionEvent,
} from "../../../protocol/index.ts";

const FILES_FRESH_MS = 5000;
const CHANGES_OVERVIEW = /^(choices_changed|agent_backgrounded|agent_created|replied|message_added|compacted)$/;

export interface Link {
  readonly view: Mirror;
  /** Known after the first `refresh`. */
  overview?: Overview;
  /** The listener first hears what came before it. */
  listen(listener: (event?: SessionEvent) => void): void;
  send(command: Command): Promise<Reply>;
  refresh(): Promise<void>;
  files(): Promise<string[]>;
}

export async function linkTo(client: Client): Promise<Link> {
  const early: (SessionEvent | undefined)[] = [];
  let tell = (event?: SessionEvent): void => void early.push(event);
  let listing = { at: 0, files: Promise.resolve<string[]>([]) };
  const view = await mirror(client, { attended: true, transcripts: true }, (event, { mainId }) => {
    tell(event);
    const isOthers = "agent" in event && event.agent !== mainId && event.type !== "agent_backgrounded";
    if (CHANGES_OVERVIEW.test(event.type) && !isOthers) void link.refresh();
  });
  const link: Link = {
    view,
    listen(listener) {
      tell = listener;
      for (const event of early) listener(event);
    },
    send: (command) => client.request(command),
    async refresh() {
      // A session that has closed says why by itself.
      const { overview } = await client.request({ type: "overview" }).catch((): Reply => ({ overview: link.overview }));
      link.overview = overview;
      tell();
    },
    files() {
      if (Date.now() - listing.at > FILES_FRESH_MS) {
        const files = client.request({ type: "files" }).then(
          (reply) => reply.files ?? [],
          () => [],
        );
        listing = { at: Date.now(), files };
      }
      return listing.files;
    },
  };
  return link;
}
