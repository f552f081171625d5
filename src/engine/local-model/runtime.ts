// node-llama-cpp, which is too large to be a dependency: installed into Flotilla's home, and loaded from there.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf, systemCodeOf } from "../../util/index.ts";
import type { Llama, LlamaPackage } from "./llama.ts";

/** `bytes` is its size on Linux x64, where it comes with CUDA and Vulkan. */
export const RUNTIME = { name: "node-llama-cpp", version: "3.21.1", bytes: 770e6 } as const;

interface Runtime {
  llama: Llama;
  LlamaChat: LlamaPackage["LlamaChat"];
  /** The errors that llama.cpp has logged, which say more than what the package throws. */
  loggedErrors: string[];
}

// No script runs, so nothing is ever compiled: the binaries are optional dependencies.
const NPM_INSTALL = "install --prefix . --global=false --include=optional --ignore-scripts --no-audit --no-fund";

const folderIn = (home: string): string => join(home, "runtime", `${RUNTIME.name}-${RUNTIME.version}`);
const entryIn = (home: string): string => join(folderIn(home), "node_modules", RUNTIME.name, "dist", "index.js");

export const hasRuntime = (home: string): boolean => existsSync(entryIn(home));

/** Install into a temporary folder and rename it, so that a partial install is never used. */
export async function installRuntime(home: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  const folder = folderIn(home);
  const draft = `${folder}.part`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true });
  const manifest = { private: true, dependencies: { [RUNTIME.name]: RUNTIME.version } };
  await writeFile(join(draft, "package.json"), JSON.stringify(manifest));
  try {
    const options = { cwd: draft, env, signal, killSignal: "SIGKILL" } as const;
    await promisify(execFile)("npm", [...NPM_INSTALL.split(" "), "--loglevel=error"], options);
  } catch (error) {
    await rm(draft, { recursive: true, force: true, maxRetries: 5 });
    if (systemCodeOf(error) === "ENOENT") throw refusal(`${RUNTIME.name} is installed with npm. Put npm on the PATH.`);
    const said = oneLine(messageOf(error).replace(/^Command failed.*\n(?=.)|^npm (error|ERR!)( \d{3}\b)?/gm, ""), 400);
    throw refusal(`npm could not install ${RUNTIME.name} (${said}). Check the network and npm's settings.`);
  }
  await rm(folder, { recursive: true, force: true });
  await rename(draft, folder);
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
