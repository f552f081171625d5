// The sandbox of Linux: bubblewrap, and the runtime's filter that denies Unix sockets.
import { randomBytes } from "node:crypto";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { attempt, isIn } from "../../util/index.ts";
import { BRIDGE_VARIABLES, bridgeTo } from "./bridge.ts";
import type { Gateway } from "./gateway.ts";
import {
  type Backend,
  cacheVariables,
  type Mounts,
  proxyVariables,
  type WrappedCommand,
  withFakeCwd,
} from "./runtime.ts";
import type { Scratch } from "./scratch.ts";

/** Above the ports that the kernel hands out. */
const PROXY_PORT = 61080;
const LONGEST_ARGUMENT = 128 * 1024 - 1;
const MAX_REMEMBERED = 64;

export interface LinuxPrograms {
  bwrap: string;
  bash: string;
  /** Without it, commands have no network. */
  perl?: string;
}

async function loadRuntime() {
  const [linux, { getApplySeccompBinaryPath }, { quote }] = await Promise.all([
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js"),
    import("@anthropic-ai/sandbox-runtime/dist/sandbox/generate-seccomp-filter.js"),
    import("@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js"),
  ]);
  const filter = getApplySeccompBinaryPath();
  if (!filter) throw new Error(`its filter is not built for ${process.arch}`);
  const folder = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/package.json"));
  return { linux, quote, filter, folder };
}

type Runtime = Awaited<ReturnType<typeof loadRuntime>>;

export class Bubblewrap implements Backend {
  readonly name = "bubblewrap";
  readonly remedy = "It needs unprivileged user namespaces, which a container or AppArmor may refuse, on x64 or arm64.";
  readonly bash: string;
  readonly #programs: LinuxPrograms;
  /** The runtime starts two programs to make a line, and blocks on one, so it is asked once for each set of mounts. */
  readonly #invocations = new Map<string, string>();
  #runtime?: Promise<Runtime>;

  constructor(programs: LinuxPrograms) {
    this.bash = programs.bash;
    this.#programs = programs;
  }

  async wrap(command: string, mounts: Mounts, scratch: Scratch, gateway: Gateway): Promise<WrappedCommand> {
    this.#runtime ??= loadRuntime();
    const runtime = await this.#runtime;
    const { perl, bash } = this.#programs;
    const bridge = perl ? await openBridge(perl, scratch, gateway) : [];
    const { line: invocation, release } = await this.#invocation(runtime, {
      ...mounts,
      writable: [...mounts.writable, scratch.temp],
      // The runtime's filter is the last restriction, and may be installed in the very workspace.
      readOnly: [...mounts.readOnly, runtime.folder, scratch.sockets],
      readable: [...mounts.readable, scratch.sockets],
      temp: scratch.temp,
    });
    const line = `${invocation} ${runtime.quote([...bridge, runtime.filter, bash, "-c", command])}`;
    if (Buffer.byteLength(line) <= LONGEST_ARGUMENT) return { line, release };
    release();
    throw new Error("the command is too long");
  }

  /** The call of bubblewrap, up to the program that it runs. */
  async #invocation({ linux, quote, filter }: Runtime, mounts: Mounts & { temp: string }): Promise<WrappedCommand> {
    const { bwrap, bash, perl } = this.#programs;
    const key = keyOf(mounts);
    const known = this.#invocations.get(key);
    if (known) return { line: known, release() {} };

    // A command's own servers are on its own loopback interface.
    const network = perl && { ...proxyVariables(PROXY_PORT, "localhost,127.0.0.1,::1"), ...BRIDGE_VARIABLES };
    const whole = await withFakeCwd(() =>
      linux.wrapCommandWithSandboxLinux({
        command: "true",
        // No proxy is given, so this blocks all network access.
        needsNetworkRestriction: true,
        readConfig: { denyOnly: [...mounts.hidden, ...shadowedMounts(mounts)], allowWithinDeny: mounts.readable },
        writeConfig: { allowOnly: mounts.writable, denyWithinAllow: mounts.readOnly },
        setEnvVars: { ...cacheVariables(mounts.temp), ...network },
        bwrapPath: bwrap,
        binShell: bash,
        // Its search of the current folder has nothing to find.
        ripgrepConfig: { command: "true" },
      }),
    );
    const release = () => linux.cleanupBwrapMountPoints();
    const ending = ` ${quote([bash, "-c", quote([filter, bash, "-c", "true"])])}`;
    if (!whole.endsWith(ending)) {
      release();
      throw new Error("its runtime made a command line of an unknown form");
    }
    const line = whole.slice(0, -ending.length);
    if (this.#invocations.size >= MAX_REMEMBERED) this.#invocations.clear();
    // A very long line starts with a shell, and names a file that goes at the release.
    if (line.startsWith(quote([bwrap])) && key === keyOf(mounts)) this.#invocations.set(key, line);
    return { line, release };
  }
}

/** The mounts, and all that the runtime learns about them from the disk. */
function keyOf(mounts: Mounts): string {
  const describe = (path: string) => attempt(() => [realpathSync.native(path), statSync(path).isDirectory()]);
  const { writable, readOnly, hidden, readable } = mounts;
  return JSON.stringify([mounts, [writable, readOnly, hidden, readable].flat().map(describe)]);
}

async function openBridge(perl: string, { sockets }: Scratch, gateway: Gateway): Promise<string[]> {
  const prefix = join(sockets, `${randomBytes(4).toString("hex")}-`);
  // A port that nothing serves outside is left free for a server of the command's own.
  const forwarded = gateway.localPorts.filter((port) => port !== PROXY_PORT && isServed(port));
  await Promise.all([
    gateway.listen({ path: prefix + PROXY_PORT }),
    ...forwarded.map((port) => gateway.listen({ path: prefix + port }, port)),
  ]);
  return bridgeTo(perl, prefix, [PROXY_PORT, ...forwarded]);
}

/** Whether something on this machine listens on the port. */
function isServed(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, "0")} 0+:0000 0A `, "i");
  return ["tcp", "tcp6"].some((table) => attempt(() => listening.test(readFileSync(`/proc/net/${table}`, "latin1"))));
}

/**
 * Inside a hidden folder, such as the one that holds the worktrees, the runtime mounts what is readable over what is
 * writable. A writable folder that is itself listed as hidden is mounted once more, on top.
 */
function shadowedMounts({ writable, readable, hidden }: Mounts): string[] {
  const restored = readable.filter((path) => !writable.includes(path) && hidden.some((folder) => isIn(folder, path)));
  return writable.filter((path) => restored.some((folder) => isIn(folder, path)) && statSync(path).isDirectory());
}
