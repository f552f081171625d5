// The one place that knows @anthropic-ai/sandbox-runtime. Its Linux module is used without the manager above it, which
// is one for the whole process, starts proxies, opens folders of its own, and drops a path that looks like a glob.
import { accessSync, constants, statSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { isIn } from "../../util/index.ts";

export interface Programs {
  bwrap: string;
  bash: string;
}

/** Real paths, taken as they stand. */
export interface Mounts {
  writable: string[];
  readOnly: string[];
  hidden: string[];
  readable: string[];
}

export interface WrappedCommand {
  /** A line for bash that runs the command in the sandbox. */
  line: string;
  /** To be called when it has begun. */
  attach?(job: RunningJob): void;
  /** To be called once, when that has ended. */
  release(): void;
}

export interface RunningJob {
  /** Adds a line to its output. */
  note(text: string): void;
  /** Its timeout, if it has one, stands still until the result is called. */
  holdTimeout(): (() => void) | undefined;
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

export async function wrap(command: string, mounts: Mounts, programs: Programs, temp: string): Promise<WrappedCommand> {
  const runtime = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js");
  // Its helper program applies the last restriction, and may be installed in the very workspace.
  const ownFolder = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/package.json"));
  const line = await withFakeCwd(() =>
    runtime.wrapCommandWithSandboxLinux({
      command,
      // No proxy is given, so this blocks all network access.
      needsNetworkRestriction: true,
      readConfig: { denyOnly: [...mounts.hidden, ...shadowedMounts(mounts)], allowWithinDeny: mounts.readable },
      writeConfig: { allowOnly: [...mounts.writable, temp], denyWithinAllow: [...mounts.readOnly, ownFolder] },
      setEnvVars: variablesFor(temp),
      bwrapPath: programs.bwrap,
      binShell: programs.bash,
      // Its search of the current folder has nothing to find.
      ripgrepConfig: { command: "true" },
    }),
  );
  return { line, release: () => runtime.cleanupBwrapMountPoints() };
}

const variablesFor = (temp: string): Record<string, string> => ({
  TMPDIR: temp,
  // These programs fail if they cannot write to their cache.
  npm_config_cache: join(temp, "npm-cache"),
  GOCACHE: join(temp, "go-cache"),
  UV_CACHE_DIR: join(temp, "uv-cache"),
  // With no network, npm would try for over a minute before it said so.
  npm_config_fetch_retries: "0",
  npm_config_update_notifier: "false",
});

/**
 * Inside a hidden folder, such as the one that holds the worktrees, the runtime mounts what is readable over what is
 * writable. A writable folder that is itself listed as hidden is mounted once more, on top.
 */
function shadowedMounts({ writable, readable, hidden }: Mounts): string[] {
  const restored = readable.filter((path) => !writable.includes(path) && hidden.some((folder) => isIn(folder, path)));
  return writable.filter((path) => restored.some((folder) => isIn(folder, path)) && statSync(path).isDirectory());
}

/**
 * The runtime guards a dozen names such as .bashrc in `process.cwd()` by making empty files there, which other agents and
 * git would see. It has no option for that, but asks for the folder before its first await, so no other code sees this.
 */
function withFakeCwd<T>(start: () => T): T {
  const { cwd } = process;
  process.cwd = () => "/dev";
  try {
    return start();
  } finally {
    process.cwd = cwd;
  }
}
