// What a worker keeps of each workflow that it has had runs of: its workspace, which is fetched once, and its controls.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { refusal } from "../../protocol/index.ts";
import { type Controls, type Manifest, WorkflowStore } from "../cluster/index.ts";
import { type Borrowed, keepPack, removeFolder } from "../workspace/index.ts";
import type { Machine } from "./machine.ts";

const POLL_MS = 250;
/** With no run of it here, only to learn that its workspace can go. */
const IDLE_POLL_MS = 5000;

export class WorkflowCopy {
  readonly store: WorkflowStore;
  /** The runs that are here. Each is called when the controls have been read again. */
  readonly listeners: Set<() => void> = new Set();
  /** The latest that have been read. */
  controls?: Controls;
  /** The version of the controls after which the starter fell silent. */
  silentAt?: number;
  readonly #machine: Machine;
  readonly #folder: string;
  #manifest?: Manifest;
  #workspace?: Promise<Borrowed>;

  constructor(machine: Machine, id: string) {
    this.store = new WorkflowStore(machine.store, id);
    this.#machine = machine;
    this.#folder = join(machine.folder, `workspace-${randomUUID()}`);
  }

  /** Once a workflow has been cleaned away, it is over. */
  note(read: Controls | undefined): void {
    const known = this.controls;
    if (!read && known) this.controls = { ...known, isOver: true };
    if (read && read.version >= (known?.version ?? 0)) this.controls = read;
  }

  async manifest(): Promise<Manifest> {
    this.#manifest ??= await this.store.readManifest();
    if (this.#manifest) return this.#manifest;
    const { info, store } = this.#machine;
    throw refusal(
      `The worker ${info.name} does not find the work in its store, ${store.location}. Give it and the starter the same workers.store.`,
    );
  }

  workspace(objectFormat: string): Promise<Borrowed> {
    const place = { folder: this.#folder, objectFormat, env: this.#machine.setup.request.env };
    this.#workspace ??= this.store.readWorkspace().then((pack) => keepPack(place, pack));
    this.#workspace.catch(() => (this.#workspace = undefined));
    return this.#workspace;
  }

  /** Resolves once it is over and no run is here, or at the signal. */
  async poll(signal: AbortSignal): Promise<void> {
    for (let readAt = Date.now(); !signal.aborted; ) {
      await sleep(POLL_MS, undefined, { signal }).catch(() => {});
      const isIdle = this.listeners.size === 0;
      if (isIdle && (!this.controls || this.controls.isOver)) return;
      if (isIdle && Date.now() - readAt < IDLE_POLL_MS) continue;
      readAt = Date.now();
      await this.store.readControls().then(
        (read) => this.note(read),
        () => {},
      );
      for (const listener of this.listeners) listener();
    }
  }

  async discard(): Promise<void> {
    if (this.#workspace) await removeFolder(this.#folder).catch(() => {});
  }
}

export class Workflows {
  readonly #machine: Machine;
  readonly #copies = new Map<string, { copy: WorkflowCopy; done: Promise<void> }>();
  readonly #open = new AbortController();

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  copyOf(id: string): WorkflowCopy {
    const known = this.#copies.get(id);
    if (known) return known.copy;
    const copy = new WorkflowCopy(this.#machine, id);
    const done = copy.poll(this.#open.signal).then(() => {
      this.#copies.delete(id);
      return copy.discard();
    });
    this.#copies.set(id, { copy, done });
    return copy;
  }

  async close(): Promise<void> {
    this.#open.abort();
    await Promise.all([...this.#copies.values()].map(({ done }) => done));
  }
}
