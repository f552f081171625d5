// The few rows of a map that are in sight. Only those are read, so a long map costs no more than a short one.
import {
  type Agent,
  failuresOf,
  type ItemFilter,
  isLive,
  type MapRow,
  type MapState,
  mapOf,
  pendingOf,
} from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import type { SessionHandle } from "./session-handle.ts";

const FRESH_MS = 250;
/** Keeping the rows fresh takes at most this share of the time. */
const SHARE_OF_TIME = 0.05;
const MAX_READ = 200;
/** While it follows the map, so many items that are about to start are in sight. */
const LOOK_AHEAD = 2;

export function countOf(map: MapState, filter?: ItemFilter): number {
  if (!filter) return map.spec.total;
  if (filter === "running") return map.activeIds.length;
  if (filter === "pending") return pendingOf(map);
  return filter === "failures" ? failuresOf(map) : map.counts[filter];
}

export class RowWindow {
  readonly filter?: ItemFilter;
  /** Undefined until the first have been read. */
  rows?: MapRow[];
  problem?: string;
  readonly #session: SessionHandle;
  readonly #agent: Agent;
  readonly #onChange: () => void;
  #isFollowing: boolean;
  #from = 0;
  /** The selected row's place in `rows`, and how far the user has moved it beyond them. */
  #at = 0;
  #steps = 0;
  #isReading = false;
  #read = { size: 0, version: "", freshUntil: 0 };

  constructor(session: SessionHandle, agent: Agent, filter: ItemFilter | undefined, onChange: () => void) {
    this.filter = filter;
    this.#session = session;
    this.#agent = agent;
    this.#onChange = onChange;
    this.#isFollowing = this.#canFollow;
  }

  get selected(): MapRow | undefined {
    return this.rows?.[this.#at];
  }

  /** An infinite step goes to the first or the last row. The end of a map at work is where its work is. */
  move(steps: number): void {
    this.#isFollowing = steps === Infinity && this.#canFollow;
    if (!Number.isFinite(steps)) this.#steps = steps;
    else if (!this.#isReading && this.#steps === 0 && this.rows?.[this.#at + steps]) this.#at += steps;
    else this.#steps += steps;
  }

  /** Reads the rows again if they may have changed. Returns how soon it wants to be called again. */
  keepUp(size: number): number {
    const version = this.#version;
    const waitMs = this.#steps !== 0 || size !== this.#read.size ? 0 : this.#read.freshUntil - Date.now();
    const isCurrent = this.#steps === 0 && size === this.#read.size && version === this.#read.version;
    if (this.#isReading || isCurrent) return Infinity;
    if (waitMs > 0) return waitMs;
    const began = Date.now();
    this.#isReading = true;
    void this.#load(size)
      .then(() => undefined, messageOf)
      .then((problem) => {
        const freshUntil = Date.now() + Math.max(FRESH_MS, (Date.now() - began) / SHARE_OF_TIME);
        this.problem = problem;
        this.#read = { size, version, freshUntil };
        this.#isReading = false;
        this.#onChange();
      });
    return Infinity;
  }

  get #canFollow(): boolean {
    return !this.filter && isLive(this.#agent);
  }

  /** Finished rows change only with their count, or by a retry. */
  get #version(): string {
    const map = mapOf(this.#agent);
    const isOfFinished = this.filter && this.filter !== "running" && this.filter !== "pending";
    return isOfFinished ? `${countOf(map, this.filter)} ${map.retry?.from}` : String(this.#session.view.state.seq);
  }

  async #load(size: number): Promise<void> {
    const { spec, next, retry } = mapOf(this.#agent);
    const [steps, first, selected] = [this.#steps, this.rows?.[0]?.index ?? 0, this.selected?.index ?? 0];
    const at = this.#at + steps;
    // Only pending items lie beyond those that have started.
    const bound = !this.filter || this.filter === "pending" ? spec.total : next;
    this.#steps = 0;
    if (this.#isFollowing) {
      const end = Math.min(spec.total, (retry?.left ? retry.from : next) + LOOK_AHEAD);
      const rows = await this.#rowsFrom(Math.max(0, end - size), size);
      this.#show(rows, rows.find(({ status }) => status === "running")?.index ?? end - LOOK_AHEAD - 1);
    } else if (at === Infinity) this.#show(await this.#rowsBefore(bound, size), Infinity);
    else if (at < 0) {
      const [top] = at === -Infinity ? [] : await this.#rowsBefore(first, Math.min(-at, size));
      this.#show(await this.#rowsFrom(top?.index ?? 0, size), 0);
    } else {
      const rows = await this.#rowsFrom(this.#from, Math.max(size, at + 1));
      const wanted = steps === 0 ? selected : (rows[at]?.index ?? Infinity);
      const isShort = rows.length < size && this.#from > 0;
      this.#show(isShort ? await this.#rowsBefore(bound, size) : rows.slice(-size), wanted);
    }
  }

  /** If the item to select has left the filter, the next one takes its place. */
  #show(rows: MapRow[], index: number): void {
    const at = rows.findIndex((row) => row.index >= index);
    const isAll = rows.length >= countOf(mapOf(this.#agent), this.filter);
    this.rows = rows;
    this.#at = at < 0 ? Math.max(0, rows.length - 1) : at;
    this.#from = isAll ? 0 : (rows[0]?.index ?? 0);
  }

  async #rowsFrom(from: number, most: number): Promise<MapRow[]> {
    const { filter } = this;
    // The session would otherwise search to the end for rows that are known not to exist.
    const limit = Math.min(most, countOf(mapOf(this.#agent), filter));
    if (limit === 0) return [];
    return (await this.#session.send({ type: "rows", map: this.#agent.id, from, limit, filter })).rows ?? [];
  }

  /** Rows are read forwards, so with a filter this bisects for a place to start. */
  async #rowsBefore(end: number, count: number): Promise<MapRow[]> {
    const near = Math.max(0, end - count);
    if (!this.filter) return this.#rowsFrom(near, end - near);
    const limit = Math.max(MAX_READ, count * 2);
    let [low, high] = [0, end];
    for (let from = countOf(mapOf(this.#agent), this.filter) < limit ? 0 : near; ; ) {
      const rows = (await this.#rowsFrom(from, limit)).filter(({ index }) => index < end);
      if (rows.length === limit) low = rows.at(-count)?.index ?? end;
      else if (rows.length >= count || from <= low) return rows.slice(-count);
      else high = from;
      from = Math.max(low, Math.floor((low + high) / 2));
    }
  }
}
