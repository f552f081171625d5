// One workflow's folder in the store.
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { refusal } from "../../protocol/index.ts";
import type { Checkpoint, Controls, Manifest, Task } from "./records.ts";
import type { Store } from "./store/index.ts";

/** So many runs share a key for their tasks, and a folder for their checkpoints. */
export const RUNS_PER_PAGE = 100;
const PAGES_CACHED = 3;

const pageOf = (position: number): number => Math.floor(position / RUNS_PER_PAGE);

/** Gzip has a checksum, so a damaged record is noticed. */
const encode = (record: unknown): Promise<Buffer> => promisify(gzip)(JSON.stringify(record));

export class WorkflowStore {
  readonly id: string;
  readonly #store: Store;
  readonly #pages = new Map<number, Promise<Task[]>>();

  constructor(store: Store, id: string) {
    this.#store = store;
    this.id = id;
  }

  async writeManifest(manifest: Manifest): Promise<void> {
    await this.#store.write(`${this.id}/manifest`, await encode(manifest));
  }

  readManifest(): Promise<Manifest | undefined> {
    return this.#read("manifest");
  }

  writeWorkspace(pack: Buffer): Promise<void> {
    return this.#store.write(`${this.id}/workspace.pack`, pack);
  }

  async readWorkspace(): Promise<Buffer> {
    return this.#needed("workspace.pack", await this.#store.read(`${this.id}/workspace.pack`));
  }

  /** `tasks` are one page, which starts at `position`. */
  async writeTasks(position: number, tasks: readonly Task[]): Promise<void> {
    await this.#store.write(`${this.id}/tasks/${pageOf(position)}`, await encode(tasks));
  }

  async readTask(position: number): Promise<Task> {
    const [number, pages] = [pageOf(position), this.#pages];
    const name = `tasks/${number}`;
    const page = pages.get(number) ?? this.#read<Task[]>(name).then((tasks) => this.#needed(name, tasks));
    pages.set(number, page);
    page.catch(() => pages.delete(number));
    for (const oldest of [...pages.keys()].slice(0, -PAGES_CACHED)) pages.delete(oldest);
    return this.#needed(name, (await page)[position % RUNS_PER_PAGE]);
  }

  async writeControls(controls: Controls): Promise<void> {
    await this.#store.write(`${this.id}/controls`, await encode(controls));
  }

  readControls(): Promise<Controls | undefined> {
    return this.#read("controls");
  }

  /** False if another has taken that number. They count from 1. */
  async createCheckpoint(position: number, number: number, checkpoint: Checkpoint): Promise<boolean> {
    const key = `${this.id}/${checkpointName(position, number)}`;
    const bytes = await encode(checkpoint);
    // A try whose answer was lost may have succeeded.
    return (await this.#store.create(key, bytes)) || bytes.equals((await this.#store.read(key)) ?? Buffer.alloc(0));
  }

  /** Those from the number `from` on, up to `last` or the last that there is. */
  async readCheckpoints(position: number, from: number, last: number = Infinity): Promise<Checkpoint[]> {
    const checkpoints: Checkpoint[] = [];
    while (from + checkpoints.length <= last) {
      const checkpoint = await this.#read<Checkpoint>(checkpointName(position, from + checkpoints.length));
      if (!checkpoint) break;
      checkpoints.push(checkpoint);
    }
    return checkpoints;
  }

  /** By position, the number of the last checkpoint of each run on the same pages as these. */
  async countCheckpoints(positions: Iterable<number>): Promise<Map<number, number>> {
    const pages = new Set([...positions].map(pageOf));
    const lists = await Promise.all([...pages].map((page) => this.#store.list(`${this.id}/runs/${page}`)));
    const counts = new Map<number, number>();
    for (const name of lists.flat()) {
      const [position = 0, number = 0] = name.split("-").map(Number);
      counts.set(position, Math.max(number, counts.get(position) ?? 0));
    }
    return counts;
  }

  remove(): Promise<void> {
    return this.#store.remove(this.id);
  }

  /** A checkpoint that was on its way when its worker froze can land after the folder has been cleaned away. */
  async removeStrays(): Promise<void> {
    if (!(await this.readManifest())) await this.#store.remove(`${this.id}/runs`);
  }

  async #read<Record>(name: string): Promise<Record | undefined> {
    const bytes = await this.#store.read(`${this.id}/${name}`);
    try {
      return bytes && JSON.parse(String(await promisify(gunzip)(bytes)));
    } catch {
      throw refusal(`${this.id}/${name} in the store is damaged. Restore it, or stop that work and start it again.`);
    }
  }

  #needed<Record>(name: string, record: Record | undefined): Record {
    if (record) return record;
    throw refusal(`${this.id}/${name} is missing from the store. Restore it, or stop that work and start it again.`);
  }
}

const checkpointName = (position: number, number: number): string => `runs/${pageOf(position)}/${position}-${number}`;
