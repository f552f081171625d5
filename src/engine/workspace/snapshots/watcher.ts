// Sees what commands change. Each that may write lies between two snapshots, and commands at once share theirs.

import { join } from "node:path";
import { type FleetState, isLive, type Job, mapsOf, rootOf, type WorkspaceSnapshot } from "../../../protocol/index.ts";
import { isIn, messageOf } from "../../../util/index.ts";
import type { Ledger } from "../../journal/index.ts";
import { isReadOnlyCommand, redirectTargets } from "../../policy/index.ts";
import type { BlobStore } from "../blob-store.ts";
import type { PathResolver } from "../paths.ts";
import { attribute, type Suspect } from "./attribution.ts";
import { type Baseline, changesBetween } from "./comparison.ts";
import { TooLarge } from "./git.ts";
import type { SnapshotStore } from "./store.ts";

interface Watched {
  /** The jobs whose last snapshot is still to come. */
  jobs: Set<string>;
  latest?: Baseline;
  /** The snapshot under way, and the one that all who have asked since are waiting for. */
  running?: Promise<unknown>;
  next?: Promise<WorkspaceSnapshot | undefined>;
  isTooLarge?: boolean;
  warning?: string;
}

interface WatcherSetup {
  ledger: Ledger;
  blobs: BlobStore;
  userHome: string;
  store(): Promise<SnapshotStore>;
  pathsOf(agent: string): PathResolver;
}

export class CommandWatcher {
  readonly #setup: WatcherSetup;
  readonly #state: FleetState;
  readonly #orphans = new Set<string>();
  readonly #roots = new Map<string, Watched>();

  constructor(setup: WatcherSetup) {
    this.#setup = setup;
    this.#state = setup.ledger.state;
  }

  /** Returns what the command's `job_started` says about it. */
  async before(agent: string, command: string): Promise<{ snapshot?: WorkspaceSnapshot; unwatched?: true }> {
    if (isReadOnlyCommand(command)) return {};
    const snapshot = await this.#snapshotSoon(rootOf(this.#state, agent));
    return snapshot ? { snapshot } : { unwatched: true };
  }

  /** To be called in the same turn as the job's start is committed. */
  watch(id: string): void {
    const root = this.#state.jobs[id]?.watchedRoot;
    if (root) this.#watched(root).jobs.add(id);
  }

  /** Resolves once all that the job has changed is journaled. */
  async after(id: string): Promise<void> {
    const root = this.#state.jobs[id]?.watchedRoot;
    if (!root) return;
    await this.#snapshotSoon(root);
    this.#watched(root).jobs.delete(id);
  }

  /** Journals what the running jobs have changed so far, or only those of one agent. */
  async catchUp(agent?: string): Promise<void> {
    const isWanted = (id: string) => agent === undefined || this.#state.jobs[id]?.agent === agent;
    await Promise.all([...this.#roots].map(([root, { jobs }]) => [...jobs].some(isWanted) && this.#snapshotSoon(root)));
  }

  /** For the jobs that the session's last owner never saw end. */
  async recover(orphans: readonly Job[]): Promise<void> {
    for (const { id, watchedRoot: root } of orphans) {
      this.#orphans.add(id);
      this.watch(id);
      if (root) this.#watched(root).latest = this.#state.snapshots[root];
    }
    await Promise.all(orphans.map(({ id }) => this.after(id)));
  }

  forget(root: string): void {
    if (this.#roots.get(root)?.jobs.size === 0) this.#roots.delete(root);
  }

  #watched(root: string): Watched {
    const watched = this.#roots.get(root) ?? { jobs: new Set() };
    this.#roots.set(root, watched);
    return watched;
  }

  /** One that begins after this call. Undefined if it fails. */
  #snapshotSoon(root: string): Promise<WorkspaceSnapshot | undefined> {
    const watched = this.#watched(root);
    watched.next ??= Promise.resolve(watched.running).then(() => {
      const snapshot = this.#snapshot(root, watched).catch((error: unknown) => this.#giveUp(root, watched, error));
      [watched.running, watched.next] = [snapshot.catch(() => {}), undefined];
      return snapshot;
    });
    return watched.next;
  }

  async #snapshot(root: string, watched: Watched): Promise<WorkspaceSnapshot | undefined> {
    if (watched.isTooLarge) return undefined;
    if (isIn(root, this.#setup.userHome)) throw new TooLarge("it holds your whole home folder");
    const { ledger, blobs } = this.#setup;
    const store = await this.#setup.store();
    const scanner = await store.scannerOf(root);
    const [seq, at, earlier] = [this.#state.seq, Date.now(), watched.latest];
    const snapshot = { root, tree: await scanner.take(root), seq, at };
    if (earlier && watched.jobs.size > 0) {
      const found = await changesBetween({ ledger, blobs, store, scanner }, earlier, snapshot);
      // A map writes its rows while the commands of its items run.
      const outputs = mapsOf(this.#state).flatMap((agent) => (isLive(agent) && agent.map?.output?.path) || []);
      const isByCommand = (path: string) => !outputs.includes(join(root, path));
      const [changes, unkept] = [
        found.changes.filter(({ path }) => isByCommand(path)),
        found.unkept.filter(isByCommand),
      ];
      const suspects = changes.length > 0 ? [...watched.jobs].flatMap((id) => this.#suspect(id)) : [];
      const lost = unkept.length > 0 ? [{ type: "watch_lost" as const, jobs: [...watched.jobs], paths: unkept }] : [];
      ledger.commit([...attribute(ledger, blobs, { changes, suspects, snapshot }), ...lost]);
    }
    watched.latest = { ...snapshot, leftOut: new Set(scanner.leftOut) };
    return snapshot;
  }

  #suspect(id: string): Suspect[] {
    const job = this.#state.jobs[id];
    if (!job) return [];
    const targets = new Set(redirectTargets(this.#setup.pathsOf(job.agent), job.command).map(({ name }) => name));
    return [{ job, targets, isAwaited: !job.background && !this.#orphans.has(id) }];
  }

  #giveUp(root: string, watched: Watched, error: unknown): undefined {
    const { ledger } = this.#setup;
    const text = `What commands change in ${root} is not seen, and cannot be undone: ${messageOf(error)}.`;
    if (text !== watched.warning) ledger.publish({ type: "warning", text });
    Object.assign(watched, { warning: text, latest: undefined, isTooLarge: error instanceof TooLarge });
    if (watched.jobs.size > 0) ledger.commit([{ type: "watch_lost", jobs: [...watched.jobs] }]);
    return undefined;
  }
}
