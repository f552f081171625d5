// node-llama-cpp, which is too large to be a dependency: installed into Flotilla's home, and loaded from there.
import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { installPackages } from "../os/index.ts";
import type { Llama, LlamaPackage } from "./llama.ts";

/** `bytes` is its size on Linux x64, where it comes with CUDA and Vulkan. */
export const RUNTIME = { name: "node-llama-cpp", version: "3.21.1", bytes: 770e6 } as const;

interface Runtime {
  llama: Llama;
  LlamaChat: LlamaPackage["LlamaChat"];
  /** The errors that llama.cpp has logged, which say more than what the package throws. */
  loggedErrors: string[];
}

const folderIn = (home: string): string => join(home, "runtime", `${RUNTIME.name}-${RUNTIME.version}`);
const entryIn = (home: string): string => join(folderIn(home), "node_modules", RUNTIME.name, "dist", "index.js");

export const hasRuntime = (home: string): boolean => existsSync(entryIn(home));

export function installRuntime(home: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  const { name, version } = RUNTIME;
  return installPackages({ name, folder: folderIn(home), dependencies: { [name]: version } }, env, signal);
}

const started = new Map<string, Runtime>();

export async function loadRuntime(home: string): Promise<Runtime> {
  const runtime = started.get(home) ?? (await startRuntime(home));
  started.set(home, runtime);
  return runtime;
}

async function startRuntime(home: string): Promise<Runtime> {
  if (!hasRuntime(home)) throw refusal(`${RUNTIME.name} ${RUNTIME.version} is not installed. Run flotilla setup.`);
  const loggedErrors: string[] = [];
  try {
    const { getLlama, LlamaChat }: LlamaPackage = await import(pathToFileURL(entryIn(home)).href);
    const llama = await getLlama({
      build: "never",
      skipDownload: true,
      progressLogs: false,
      logLevel: "error",
      logger: (_, message) => loggedErrors.push(message),
    });
    // Its default is four or more, and threads that outnumber the cores spin against each other.
    llama.maxThreads = Math.min(llama.cpuMathCores, availableParallelism());
    return { llama, LlamaChat, loggedErrors };
  } catch (error) {
    throw refusal(
      `${RUNTIME.name} does not run on this machine (${oneLine(messageOf(error))}). Use a local server, or delete ${folderIn(home)} and run flotilla setup.`,
    );
  }
}
