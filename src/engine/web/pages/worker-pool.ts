// Runs the reader in worker threads, each job within a time and an amount of memory.

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { refusal } from "../../../protocol/index.ts";
import { formatDuration } from "../../../text/index.ts";
import { systemCodeOf, withinTime } from "../../../util/index.ts";
import { MB } from "../../network/index.ts";
import type { ConversionResult, Download } from "../reader/types.ts";

// This module is bundled into dist/chunks.
const READER = new URL("../reader/index.js", import.meta.url);
const MAX_THREADS = 2;
const TIMEOUT_MS = 30_000;
const MAX_HEAP_MB = 512;
const MAX_GROWTH_MB = 1024;
const WATCH_MS = 50;
const IDLE_MS = 20_000;

const limitError = (limit: string) =>
  refusal(`Converting this page took more than ${limit}. Look for a smaller source.`);

export class WorkerPool {
  readonly #slots = pLimit(MAX_THREADS);
  readonly #all = new Set<Worker>();
  readonly #idle = new Map<Worker, NodeJS.Timeout>();

  convert(download: Download, signal: AbortSignal): Promise<string> {
    const late = limitError(formatDuration(TIMEOUT_MS));
    return this.#slots(async () => {
      const conversion = await withinTime({ ms: TIMEOUT_MS, late, signal }, (timed) => this.#run(download, timed));
      if ("problem" in conversion) throw refusal(conversion.problem);
      return conversion.markdown;
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#all].map((worker) => this.#end(worker)));
  }

  async #run(download: Download, signal: AbortSignal): Promise<ConversionResult> {
    const worker = this.#take();
    // The heap's limit leaves out buffers, such as the streams that a PDF unpacks to.
    const outOfMemory = new AbortController();
    const ceiling = process.memoryUsage.rss() + MAX_GROWTH_MB * MB;
    const watch = setInterval(() => process.memoryUsage.rss() > ceiling && outOfMemory.abort(), WATCH_MS);
    try {
      worker.postMessage(download);
      const [conversion] = await once(worker, "message", { signal: AbortSignal.any([signal, outOfMemory.signal]) });
      worker.unref();
      this.#idle.set(worker, setTimeout(() => this.#end(worker), IDLE_MS).unref());
      return conversion;
    } catch (error) {
      void this.#end(worker);
      const isOutOfMemory = outOfMemory.signal.aborted || systemCodeOf(error) === "ERR_WORKER_OUT_OF_MEMORY";
      throw isOutOfMemory ? limitError("its share of memory") : error;
    } finally {
      clearInterval(watch);
    }
  }

  #take(): Worker {
    for (const [worker, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(worker);
      return worker;
    }
    const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB };
    const worker = new Worker(READER, { env: {}, execArgv: [], resourceLimits });
    this.#all.add(worker);
    return worker.on("error", () => this.#end(worker));
  }

  async #end(worker: Worker): Promise<void> {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
    await worker.terminate();
    this.#all.delete(worker);
  }
}
