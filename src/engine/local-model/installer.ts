// Getting a model ready to run: what is missing, whether it fits, and the steps that fetch it.

import { mkdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { misuse, refusal } from "../../protocol/index.ts";
import { freeMemory, tryLock } from "../os/index.ts";
import { type Download, download, partOf, sizeOf } from "./download.ts";
import { checkGguf, loadEngine, pathOf } from "./engine.ts";
import { type Capacity, capacityFor, DEFAULT_MODEL, freeDisk, smallerThan } from "./requirements.ts";
import { hasRuntime, installRuntime, loadRuntime, RUNTIME } from "./runtime.ts";

export interface LocalPlan {
  id: string;
  /** As the settings name it. */
  file: string;
  capacity: Capacity;
  /** Each is absent if it is there already. */
  runtime?: { title: string; bytes: number };
  download?: { host: string; bytes: number; held: number };
  memory: { needed: number; free: number };
  disk: { needed: number; free: number };
}

export class LocalInstaller {
  readonly home: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor({ home, env }: { home: string; env: NodeJS.ProcessEnv }) {
    this.home = home;
    this.#env = env;
  }

  /** For the default model, or for the user's own file. It writes nothing and asks no server. */
  plan(own?: string): LocalPlan {
    const file = own ?? DEFAULT_MODEL.file;
    const path = pathOf(this.home, file);
    if (own) checkGguf(path);
    const bytes = own ? statSync(path).size : DEFAULT_MODEL.bytes;
    const runtime = hasRuntime(this.home) ? undefined : { title: `${RUNTIME.name} ${RUNTIME.version}`, ...RUNTIME };
    const download = sizeOf(path) === bytes ? undefined : { host: this.#hub().host, bytes, held: sizeOf(partOf(path)) };
    const free = freeMemory();
    const { capacity, memory } = capacityFor({ bytes, isDefault: !own }, free);
    const disk = (runtime?.bytes ?? 0) + (download ? download.bytes - download.held : 0);
    return {
      id: own ? basename(path, ".gguf").replace(/[^\w.-]+/g, "-") : DEFAULT_MODEL.id,
      file,
      capacity,
      runtime,
      download,
      memory: { needed: memory, free },
      disk: { needed: disk, free: freeDisk(this.home) },
    };
  }

  /** Also checks that it runs here, which is worth knowing before gigabytes are downloaded. */
  async install(signal: AbortSignal): Promise<void> {
    if (!hasRuntime(this.home)) await this.#withLock(() => installRuntime(this.home, this.#env, signal));
    await loadRuntime(this.home);
  }

  download(signal: AbortSignal, onProgress: Download["onProgress"]): Promise<void> {
    const path = pathOf(this.home, DEFAULT_MODEL.file);
    return this.#withLock(() => download({ ...DEFAULT_MODEL, hub: this.#hub(), path, signal, onProgress }));
  }

  /** Loads the model once. The plan is an estimate, so the capacity that loads may be smaller. */
  async testLoad({ file, capacity }: Pick<LocalPlan, "file" | "capacity">, signal: AbortSignal): Promise<Capacity> {
    try {
      const { weights, contextSize } = await loadEngine({ home: this.home, file, ...capacity }, signal);
      await weights.dispose();
      return { ...capacity, contextWindow: contextSize };
    } catch (error) {
      const smaller = smallerThan(capacity);
      if (!smaller || signal.aborted) throw error;
      return this.testLoad({ file, capacity: smaller }, signal);
    }
  }

  #hub(): URL {
    const endpoint = this.#env.HF_ENDPOINT?.trim() || "https://huggingface.co";
    if (/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint)) return new URL(endpoint);
    throw misuse("HF_ENDPOINT must be an http or https URL.");
  }

  async #withLock(work: () => Promise<void>): Promise<void> {
    mkdirSync(pathOf(this.home, "."), { recursive: true, mode: 0o700 });
    const release = tryLock(join(pathOf(this.home, "."), ".lock"));
    if (!release) throw refusal("Another flotilla setup is fetching the model. Wait for it to finish.");
    await work().finally(release);
  }
}
