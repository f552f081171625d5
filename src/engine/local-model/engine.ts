// A GGUF file in memory, with a sequence for each request that may run at once.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Chat, Weights } from "./llama.ts";
import type { Capacity } from "./requirements.ts";
import { loadRuntime } from "./runtime.ts";

export interface EngineSettings extends Capacity {
  home: string;
  file: string;
}

export interface Engine {
  weights: Weights;
  contextSize: number;
  /** The sequences that no request is using. Each still holds the tokens of its last request. */
  idle: Set<Chat>;
}

const MAGIC = "GGUF";
const OUT_OF_MEMORY = "Free some memory, take a smaller model, or lower contextWindow or maxRequests in the settings.";
const DAMAGED = "The file may be damaged, or of a kind that llama.cpp does not know. Fetch it again, or take another.";

export const pathOf = (home: string, file: string): string =>
  resolve(home, "models", file.replace(/^~(?=\/)/, homedir));

export function checkGguf(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw refusal(`${path} is not a file. Correct the path, or choose another model.`);
  const start = Buffer.alloc(MAGIC.length);
  const descriptor = openSync(path, "r");
  readSync(descriptor, start);
  closeSync(descriptor);
  if (start.toString() !== MAGIC) throw refusal(`${path} is not a GGUF file. Name one that ends in .gguf.`);
}

export async function loadEngine(
  { home, file, contextWindow, maxRequests }: EngineSettings,
  loadSignal?: AbortSignal,
): Promise<Engine> {
  const modelPath = pathOf(home, file);
  checkGguf(modelPath);
  const { llama, LlamaChat, loggedErrors } = await loadRuntime(home);
  const earlier = loggedErrors.length;
  let weights: Weights | undefined;
  try {
    // The GPU gets as many layers as leave room for every sequence.
    const gpuLayers = { fitContext: { contextSize: contextWindow * maxRequests } };
    weights = await llama.loadModel({ modelPath, gpuLayers, loadSignal });
    loadSignal?.throwIfAborted();
    const contextSize = Math.min(contextWindow, weights.trainContextSize);
    const context = await weights.createContext({ contextSize, sequences: maxRequests });
    loadSignal?.throwIfAborted();
    const chats = Array.from({ length: maxRequests }, () => new LlamaChat({ contextSequence: context.getSequence() }));
    return { weights, contextSize, idle: new Set(chats) };
  } catch (error) {
    await weights?.dispose();
    const cause = oneLine([messageOf(error), ...loggedErrors.slice(earlier, earlier + 1)].join(": "), 300);
    const remedy = weights || /memory|alloc|VRAM/i.test(cause) ? OUT_OF_MEMORY : DAMAGED;
    throw refusal(`${modelPath} could not be loaded (${cause}). ${remedy}`);
  }
}
