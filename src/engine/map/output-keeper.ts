// Decides when a map's output is written: now and then while the map runs, and whenever it comes to rest.

import { type Agent, agentOf, hasEnded, mapOf, mapsOf, runOf } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Ledger } from "../journal/index.ts";
import { writeOutput } from "./output.ts";

const LEAST_INTERVAL_MS = 10_000;
/** Writing takes at most this share of the time, however long the list. */
const SHARE_OF_TIME = 0.01;

interface Progress {
  /** The version of the rows that was last written, or tried. */
  written?: string;
  dueAt: number;
  writing?: Promise<void>;
  warning?: string;
}

export class OutputKeeper {
  readonly #ledger: Ledger;
  readonly #maps = new Map<string, Progress>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  get isBusy(): boolean {
    return [...this.#maps.values()].some(({ writing }) => writing);
  }

  /** To be called whenever the map may have changed. */
  keepUp(agent: Agent): void {
    const { written, dueAt, writing } = this.#progressOf(agent);
    if (writing || written === versionOf(agent) || !(this.#isAtRest(agent) || Date.now() >= dueAt)) return;
    void this.#writeOrWarn(agent);
  }

  async write(agent: Agent): Promise<void> {
    const progress = this.#progressOf(agent);
    while (progress.writing) await progress.writing;
    const began = Date.now();
    progress.written = versionOf(agent);
    const done = writeOutput(this.#ledger, agent, progress.written);
    progress.writing = done
      .catch(() => {})
      .then(() => {
        progress.writing = undefined;
        progress.dueAt = Date.now() + Math.max(LEAST_INTERVAL_MS, (Date.now() - began) / SHARE_OF_TIME);
        this.keepUp(agent);
        this.#ledger.waiters.recheck();
      });
    await done;
  }

  async close(): Promise<void> {
    for (const agent of mapsOf(this.#ledger.state)) {
      const progress = this.#maps.get(agent.id);
      if (progress && progress.written !== versionOf(agent)) await this.#writeOrWarn(agent);
      while (progress?.writing) await progress.writing;
    }
  }

  async #writeOrWarn(agent: Agent): Promise<void> {
    const progress = this.#progressOf(agent);
    await this.write(agent).catch((error: unknown) => {
      const text = `The rows of ${agent.ref} are kept, but could not be written: ${messageOf(error)}`;
      if (text !== progress.warning) this.#ledger.publish({ type: "warning", text });
      progress.warning = text;
    });
  }

  #isAtRest(agent: Agent): boolean {
    const { status } = runOf(agent);
    const isPaused = (id: string) => runOf(agentOf(this.#ledger.state, id)).status === "paused";
    return (status === "paused" || hasEnded(status)) && mapOf(agent).activeIds.every(isPaused);
  }

  #progressOf(agent: Agent): Progress {
    const progress = this.#maps.get(agent.id) ?? {
      written: mapOf(agent).output?.version,
      // An empty file could be taken by another map.
      dueAt: mapOf(agent).output?.hashes.length === 0 ? 0 : Date.now() + LEAST_INTERVAL_MS,
    };
    this.#maps.set(agent.id, progress);
    return progress;
  }
}

function versionOf(agent: Agent): string {
  const { counts, cutShortIds, retry, output } = mapOf(agent);
  return JSON.stringify([counts, cutShortIds.length, retry, output?.path]);
}
