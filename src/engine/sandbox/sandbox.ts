// One session's sandbox. Nothing is loaded or run until a command needs it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { refusal } from "../../protocol/index.ts";
import { isIn, messageOf } from "../../util/index.ts";
import type { SandboxPolicy } from "../policy/index.ts";
import { Gateway } from "./gateway.ts";
import { Bubblewrap } from "./linux.ts";
import { seatbelt } from "./macos.ts";
import { createAhead, pathsToCreate } from "./missing-paths.ts";
import { MountResolver } from "./mounts.ts";
import { holdPlaceholder, removeStalePlaceholder } from "./placeholders.ts";
import { probe } from "./probe.ts";
import { type Backend, findProgram, foldersOn, type WrappedCommand } from "./runtime.ts";
import { makeScratch, type Scratch } from "./scratch.ts";

export interface SandboxSetup {
  isOn: boolean;
  workspace: string;
  /** The PATH that commands get. */
  path: string | undefined;
  /** Files and folders to hide in addition to those in the command's policy. */
  secrets(): string[];
}

/** Why there is no sandbox. */
export interface Unavailable {
  reason: string;
  remedy?: string;
}

export class Sandbox {
  readonly #path: string[];
  readonly #secrets: () => string[];
  readonly #backend: Backend | Unavailable;
  /** By root. */
  readonly #resolvers = new Map<string, { rules: string; resolver: MountResolver }>();
  #probed?: Promise<Unavailable | undefined>;
  #scratch?: Scratch;
  #hasFailed = false;
  #isClosed = false;

  constructor(setup: SandboxSetup) {
    this.#path = foldersOn(setup.path);
    this.#secrets = setup.secrets;
    this.#backend = backendFor(setup);
    if (this.mayWork) this.#protectedFolders(setup.workspace).forEach(removeStalePlaceholder);
  }

  /** It is switched on, is installed, and has not failed its probe. `whyUnavailable` runs the probe. */
  get mayWork(): boolean {
    return "wrap" in this.#backend && !this.#hasFailed;
  }

  /** Why the sandbox is unavailable, or undefined if it works. The probe runs once. */
  whyUnavailable(): Promise<Unavailable | undefined> {
    const backend = this.#backend;
    if (!("wrap" in backend)) return Promise.resolve(backend);
    this.#probed ??= probe(backend).then(
      () => undefined,
      (error) => {
        this.#hasFailed = true;
        return { reason: messageOf(error), remedy: backend.remedy };
      },
    );
    return this.#probed;
  }

  /** Throws if the command cannot be confined. `ownPath` is its PATH, which differs in a worktree. */
  async wrap(command: string, sandboxPolicy: SandboxPolicy, ownPath?: string): Promise<WrappedCommand> {
    const cleanups: (() => void)[] = [];
    const cleanUp = () => {
      for (const step of cleanups) step();
    };
    try {
      const backend = this.#backend;
      const unavailable = await this.whyUnavailable();
      if (unavailable || !("wrap" in backend)) throw new Error(unavailable?.reason);
      if (this.#isClosed) throw new Error("the session has closed");
      for (const each of pathsToCreate(sandboxPolicy, command)) cleanups.push(createAhead(each));
      const mounts = await this.#resolverFor(sandboxPolicy).resolve({
        ...sandboxPolicy,
        hidden: [...sandboxPolicy.hidden, ...this.#secrets()],
      });
      if (this.#isClosed) throw new Error("the session has closed");
      for (const folder of this.#protectedFolders(sandboxPolicy.root, foldersOn(ownPath))) {
        if (!mounts.writable.some((open) => isIn(open, folder))) continue;
        const { path, release } = holdPlaceholder(folder);
        mounts.readOnly.push(path);
        cleanups.push(release);
      }
      this.#scratch ??= makeScratch();
      const gateway = new Gateway(sandboxPolicy.hosts);
      cleanups.push(() => gateway.close());
      const { line, release } = await backend.wrap(command, mounts, this.#scratch, gateway);
      cleanups.unshift(release);
      return { line, attach: (job) => gateway.attach(job), release: cleanUp };
    } catch (error) {
      cleanUp();
      throw refusal(
        `The command has not run, because the sandbox could not be set up: ${messageOf(error)}. It can run outside if the user approves (unsandboxed: true) or has an allow rule for it.`,
      );
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#probed;
    for (const { resolver } of this.#resolvers.values()) resolver.close();
    await this.#scratch?.remove();
  }

  #resolverFor({ root, denied }: SandboxPolicy): MountResolver {
    const rules = JSON.stringify(denied);
    const known = this.#resolvers.get(root);
    if (known?.rules === rules) return known.resolver;
    for (const [other, { resolver }] of this.#resolvers) {
      // A worktree goes when it is merged.
      if (other !== root && existsSync(other)) continue;
      resolver.close();
      this.#resolvers.delete(other);
    }
    const resolver = new MountResolver(denied);
    this.#resolvers.set(root, { rules, resolver });
    return resolver;
  }

  /** A program put on the PATH as `ls` would later run unasked, outside the sandbox. */
  #protectedFolders(root: string, path = this.#path): string[] {
    const onPath = path.filter((folder) => isIn(root, folder) && !isIn(folder, root));
    return [join(root, ".git"), join(root, ".flotilla"), ...onPath];
  }
}

function backendFor({ isOn, workspace, path }: SandboxSetup): Backend | Unavailable {
  if (!isOn) return { reason: "permissions.sandbox is false" };
  const { platform } = process;
  if (platform !== "linux" && platform !== "darwin") return { reason: "Flotilla has one only on Linux and macOS" };
  // A project must not bring its own.
  const find = (name: string, first: string[] = []) =>
    findProgram(
      name,
      [...first, ...foldersOn(path)].filter((folder) => !isIn(workspace, folder)),
    );
  const [bwrap, bash] = [find("bwrap"), find("bash")];
  if (platform === "linux" && !bwrap)
    return { reason: "bwrap is not on the PATH", remedy: "Install the package bubblewrap." };
  if (!bash) return { reason: "bash is not on the PATH" };
  // A version manager's stand-in for perl is slow to start.
  return platform === "linux" && bwrap
    ? new Bubblewrap({ bwrap, bash, perl: find("perl", ["/usr/bin"]) })
    : seatbelt(bash);
}
