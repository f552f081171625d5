// What the sandboxes of Linux and macOS have in common. Each uses its module of @anthropic-ai/sandbox-runtime without the
// manager above it, which is one for the whole process, starts proxies, and drops a path that looks like a glob.
import { accessSync, constants } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Gateway } from "./gateway.ts";
import type { RunningJob } from "./running-job.ts";
import type { Scratch } from "./scratch.ts";

/** Real paths, taken as they stand. */
export interface Mounts {
  writable: string[];
  readOnly: string[];
  hidden: string[];
  readable: string[];
}

/** One system's way to confine a command. */
export interface Backend {
  name: string;
  /** What the user can do if it fails its probe. */
  remedy: string;
  bash: string;
  /** The gateway is the command's only way to the network. */
  wrap(command: string, mounts: Mounts, scratch: Scratch, gateway: Gateway): Promise<WrappedCommand>;
}

export interface WrappedCommand {
  /** One program and its arguments, quoted for bash, which run the command in the sandbox. */
  line: string;
  /** To be called when it has begun. */
  attach?(job: RunningJob): void;
  /** To be called once, when that has ended. */
  release(): void;
}

export const foldersOn = (path = ""): string[] => path.split(delimiter).filter((folder) => isAbsolute(folder));

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export const cacheVariables = (temp: string): Record<string, string> => ({
  TMPDIR: temp,
  // These programs fail or complain if they cannot write to their cache.
  npm_config_cache: join(temp, "npm-cache"),
  GOCACHE: join(temp, "go-cache"),
  UV_CACHE_DIR: join(temp, "uv-cache"),
  PIP_CACHE_DIR: join(temp, "pip-cache"),
  // With a host out of reach, npm would try for over a minute before it said so.
  npm_config_fetch_retries: "0",
  // It would have the user asked about the registry for a command that needs none.
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
});

export function proxyVariables(port: number, direct: string): Record<string, string> {
  const proxy = `http://127.0.0.1:${port}`;
  const usual = { http_proxy: proxy, https_proxy: proxy, all_proxy: proxy, no_proxy: direct };
  return {
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    // These would win over the above, and name a proxy that is out of reach.
    npm_config_proxy: proxy,
    npm_config_https_proxy: proxy,
    // By default they give up sooner than a person answers.
    PIP_DEFAULT_TIMEOUT: "600",
    UV_HTTP_TIMEOUT: "600",
    CARGO_HTTP_TIMEOUT: "600",
  };
}

/**
 * The runtime guards a dozen names such as .bashrc in `process.cwd()` by making empty files there, which other agents and
 * git would see. It has no option for that, but asks for the folder before its first await, so no other code sees this.
 */
export function withFakeCwd<T>(start: () => T): T {
  const { cwd } = process;
  process.cwd = () => "/dev";
  try {
    return start();
  } finally {
    process.cwd = cwd;
  }
}
