// The sessions of a server: it opens one when it is given a command, and lets go when that has been idle a while.
import { setTimeout as sleep } from "node:timers/promises";
import {
  asMisuse,
  type Command,
  type Connection,
  FlotillaError,
  type Hub,
  parseSlash,
  refusal,
  requestOf,
  type SessionListing,
  type SessionOverrides,
} from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";
import {
  catalogVersion,
  deleteSession,
  findSession,
  isOwned,
  Ledger,
  listSessions,
  readPresence,
  renaming,
  type SessionSummary,
  searchSessions,
  seemsOwned,
  summarize,
  sweepBlanks,
} from "../journal/index.ts";
import { clientOf, connectToOwner } from "../remote/index.ts";
import {
  type OpenOptions,
  openSession,
  overviewOfClosed,
  reopening,
  type Session,
  storeSession,
} from "../session/index.ts";
import { homeOf, readOverride } from "../settings/index.ts";
import { blobsOf } from "../workspace/index.ts";
import { Follower } from "./follower.ts";

const LINGER_MS = 60_000;
/** A longer list is scanned again only when an owner has changed something, or after a time, for changes made by hand. */
const ALWAYS_RESCANNED = 100;
const RESCAN_MS = 60_000;

export class SessionHub implements Hub {
  readonly #options: OpenOptions;
  readonly #owned = new Map<string, Promise<Session>>();
  readonly #followers = new Set<Follower>();
  #listed?: { sessions: { folder: string; listing: SessionListing }[]; at: number; version: number };
  #isClosed = false;

  /** The options' choices are those of the sessions that it creates. */
  constructor(options: OpenOptions) {
    this.#options = options;
    sweepBlanks(homeOf(options));
  }

  list(): SessionListing[] {
    const home = homeOf(this.#options);
    const version = catalogVersion(home);
    const { sessions = [], at = 0, version: known } = this.#listed ?? {};
    if (sessions.length > ALWAYS_RESCANNED && version === known && Date.now() - at < RESCAN_MS) {
      for (const each of sessions) if (each.listing.isLive) each.listing = this.#listingOf(summarize(each.folder));
      return sessions.map(({ listing }) => listing).sort((a, b) => b.updatedAt - a.updatedAt);
    }
    const found = listSessions(home).flatMap((summary) =>
      summary.blank ? [] : { folder: summary.folder, listing: this.#listingOf(summary) },
    );
    this.#listed = { sessions: found, at: Date.now(), version };
    return found.map(({ listing }) => listing);
  }

  find(id: string): SessionListing {
    return this.#listingOf(this.#stored(id));
  }

  async search(words: string): Promise<SessionListing[]> {
    const sessions = listSessions(homeOf(this.#options)).filter(({ blank }) => !blank);
    return (await searchSessions(sessions, words)).map((summary) => this.#listingOf(summary));
  }

  async rename(id: string, title: string): Promise<void> {
    const [stored, event] = [this.#stored(id), renaming(title)];
    this.#listed = undefined;
    if (isOwned(stored)) return void (await requestOf(this, stored.id, { type: "input", text: `/rename ${title}` }));
    const ledger = new Ledger(stored.folder);
    try {
      ledger.commit([event]);
    } finally {
      ledger.close(refusal("The session is closed."));
    }
  }

  async delete(id: string): Promise<string> {
    const stored = this.#stored(id);
    // One that only lingers here is as good as closed.
    const own = await this.#owned.get(stored.id);
    if (own && !own.isIdle) throw refusal("That session is still at work. Stop it first, with /stop.");
    await own?.close();
    return deleteSession(homeOf(this.#options), stored);
  }

  image(id: string, hash: string): Uint8Array | undefined {
    return /^[\da-f]+$/.test(hash) ? blobsOf(this.#stored(id).folder).read(hash) : undefined;
  }

  create({ cwd }: { cwd?: string }): Promise<string> {
    const { choices } = this.#options;
    return storeSession({ ...this.#options, cwd, choices: cwd ? choices : { mode: "standard", ...choices } });
  }

  follow(id: string): Connection {
    const stored = this.#stored(id);
    if (stored.problem) throw new FlotillaError("storage", stored.problem);
    const follower = new Follower(stored.folder, {
      reach: (opener) => this.#reach(stored, opener),
      // Settings that are wrong are reported by the command that opens the session.
      overviewOf: (state) => attempt(() => overviewOfClosed(reopening(this.#options, id), state)),
    });
    this.#followers.add(follower);
    void follower.gone.then(() => this.#followers.delete(follower));
    return follower;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const follower of this.#followers) void follower.close(undefined, 0);
    await Promise.allSettled([...this.#owned.values()].map(async (session) => (await session).close()));
  }

  #stored(id: string): SessionSummary {
    return asMisuse(() => findSession(homeOf(this.#options), id));
  }

  #listingOf(summary: SessionSummary): SessionListing {
    const { id, title, cwd, updatedAt, isPrivate = false, computer, problem } = summary;
    const presence = readPresence(summary.folder);
    const { isWorking, asking } = presence;
    const isLive = this.#owned.has(id) || seemsOwned(summary, presence);
    return { id, title, cwd, updatedAt, isPrivate, computer, problem, isLive, isWorking, asking };
  }

  async #reach({ id, folder }: SessionSummary, opener?: Command): Promise<Connection | undefined> {
    const elsewhere = this.#owned.has(id) ? undefined : await connectToOwner(folder);
    const own = elsewhere ? undefined : (this.#owned.get(id) ?? (opener && this.#open(id, folder, opener)));
    return own ? clientOf(await own) : elsewhere;
  }

  #open(id: string, folder: string, opener: Command): Promise<Session> {
    if (this.#isClosed) throw refusal("Flotilla is shutting down.");
    const opening = openSession({ ...reopening(this.#options, id), choices: choicesIn(opener), role: "server" });
    this.#owned.set(id, opening);
    const forget = () => this.#owned.delete(id);
    opening.then((session) => {
      void session.closed.then(forget);
      for (const follower of this.#followers) follower.noticeOpening(folder);
      keep(session).catch(() => {});
    }, forget);
    return opening;
  }
}

/** A session whose provider is gone opens only on another model. */
function choicesIn(command: Command): SessionOverrides | undefined {
  const slash = command.type === "input" ? attempt(() => parseSlash(command.text)) : undefined;
  const [name] = slash?.name === "model" ? slash.args : [];
  return name?.includes("/") ? readOverride.model(name, "/model") : undefined;
}

async function keep(session: Session): Promise<void> {
  // The user may be away from the page or the phone, and questions wait for them all the same.
  session.watch(() => {}, { attended: true });
  for (let seq = -1; seq !== session.state.seq || !session.isIdle; ) {
    await session.until(() => session.isIdle);
    seq = session.state.seq;
    await sleep(LINGER_MS, undefined, { ref: false });
  }
  await session.close();
}
