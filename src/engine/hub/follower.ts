// A connection to one session that outlasts whichever process has it open.

import { once } from "node:events";
import {
  type Command,
  type Connection,
  type FleetState,
  type Overview,
  type Reply,
  refusal,
  type Update,
  type WatchOptions,
} from "../../protocol/index.ts";
import { readMap, readsMap } from "../commands/index.ts";
import { lookAt, readPresence, readView } from "../journal/index.ts";

const POLL_MS = 400;
/** A page that reloads is back by then, so its questions do not go unanswered. */
const GRACE_MS = 5000;

interface Watch {
  listener(update: Update): void;
  options: WatchOptions;
  stop?(): void;
}

interface Source {
  /** Undefined if nobody has the session open, unless it is opened here for a command. */
  reach(opener?: Command): Promise<Connection | undefined>;
  /** For while it is closed. */
  overviewOf(state: FleetState): Overview | undefined;
}

export class Follower implements Connection {
  readonly closed: Promise<unknown>;
  /** Resolves once it has also let go of the session, which may be a while after it has closed. */
  readonly gone: Promise<unknown>;
  readonly #letGo = new AbortController();
  readonly #folder: string;
  readonly #source: Source;
  readonly #watches = new Set<Watch>();
  readonly #open = new AbortController();
  #live?: Connection;
  /** Connections are made one at a time. */
  #turn: Promise<unknown> = Promise.resolve();
  #poll?: NodeJS.Timeout;
  #presence = "";

  constructor(folder: string, source: Source) {
    const { signal } = this.#open;
    this.#folder = folder;
    this.#source = source;
    this.closed = once(signal, "abort").then(() => signal.reason);
    this.gone = once(this.#letGo.signal, "abort").then(() => this.#live?.close());
  }

  async request(command: Command): Promise<Reply> {
    const live = await this.#connect(readsMap(command) ? undefined : command);
    if (!live && readsMap(command)) return lookAt(this.#folder, (session) => readMap(session, command));
    if (!live) throw refusal("The session could not be opened.");
    return live.request(command);
  }

  watch(listener: (update: Update) => void, options: WatchOptions): () => void {
    const watch: Watch = { listener, options };
    this.#watches.add(watch);
    this.#poll ??= setInterval(() => this.#live || this.#presence === this.#readPresence() || this.#refresh(), POLL_MS);
    this.#refresh();
    return () => {
      this.#watches.delete(watch);
      watch.listener = () => {};
      setTimeout(() => watch.stop?.(), GRACE_MS).unref();
    };
  }

  async close(
    reason: unknown = refusal("The connection is closed."),
    graceMs: number = this.#poll ? GRACE_MS : 0,
  ): Promise<void> {
    this.#open.abort(reason);
    clearInterval(this.#poll);
    for (const watch of this.#watches) watch.listener = () => {};
    await this.#turn;
    setTimeout(() => this.#letGo.abort(), graceMs).unref();
  }

  /** Without waiting for its next poll, by when the first warnings would have passed. */
  noticeOpening(folder: string): void {
    if (folder === this.#folder && this.#watches.size > 0 && !this.#open.signal.aborted) this.#refresh();
  }

  #refresh(): void {
    this.#connect().catch((error: unknown) => this.close(error));
  }

  #connect(opener?: Command): Promise<Connection | undefined> {
    const turn = this.#turn.then(async () => {
      this.#open.signal.throwIfAborted();
      const presence = this.#readPresence();
      const found = this.#live ?? (await this.#source.reach(opener));
      if (found !== this.#live || (!found && presence !== this.#presence)) this.#switchOwner(found);
      this.#presence = presence;
      for (const watch of this.#watches) watch.stop ??= this.#begin(watch);
      return found;
    });
    this.#turn = turn.catch(() => {});
    return turn;
  }

  #switchOwner(live: Connection | undefined): void {
    this.#live = live;
    for (const watch of this.#watches) watch.stop = undefined;
    void live?.closed.then(() => {
      this.#switchOwner(undefined);
      if (this.#watches.size > 0 && !this.#open.signal.aborted) this.#refresh();
    });
  }

  #begin(watch: Watch): () => void {
    if (this.#live) return this.#live.watch((update) => watch.listener(update), watch.options);
    const view = readView(this.#folder);
    watch.listener({
      type: "snapshot",
      ...view,
      overview: this.#source.overviewOf(view.state),
      warnings: [],
      isClosed: true,
    });
    return () => {};
  }

  #readPresence(): string {
    return JSON.stringify(readPresence(this.#folder));
  }
}
