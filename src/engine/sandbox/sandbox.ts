// One session's sandbox. Nothing is loaded or run until a command needs it.
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refusal } from "../../protocol/index.ts";
import { isIn, messageOf } from "../../util/index.ts";
import type { SandboxPolicy } from "../policy/index.ts";
import { createAhead, pathsToCreate } from "./missing-paths.ts";
import { resolveMounts } from "./mounts.ts";
import { holdPlaceholder, removeStalePlaceholder } from "./placeholders.ts";
import { probe } from "./probe.ts";
import { findProgram, foldersOn, type Programs, type WrappedCommand, wrap } from "./runtime.ts";

export interface SandboxSetup {
  isOn: boolean;
  workspace: string;
  /** The PATH that commands get. */
  path: string | undefined;
  /** Files to hide in addition to those in the command's policy. */
  keyFiles(): string[];
}

/** Why there is no sandbox. */
export interface Unavailable {
  reason: string;
  remedy?: string;
}

export class Sandbox {
  readonly #path: string[];
  readonly #keyFiles: () => string[];
  readonly #programs: Programs | Unavailable;
  #probed?: Promise<Unavailable | undefined>;
  #temp?: string;
  #hasFailed = false;
  #isClosed = false;

  constructor(setup: SandboxSetup) {
    this.#path = foldersOn(setup.path);
    this.#keyFiles = setup.keyFiles;
    this.#programs = programsFor(setup);
    if (this.mayWork) this.#protectedFolders(setup.workspace).forEach(removeStalePlaceholder);
  }

  /** It is switched on, is installed, and has not failed its probe. `hindrance` runs the probe. */
  get mayWork(): boolean {
    return "bwrap" in this.#programs && !this.#hasFailed;
  }

  /** Why the sandbox is unavailable, or undefined if it works. The probe runs once. */
  whyUnavailable(): Promise<Unavailable | undefined> {
    const programs = this.#programs;
    if (!("bwrap" in programs)) return Promise.resolve(programs);
    const remedy = "It needs unprivileged user namespaces, which a container or AppArmor may refuse, on x64 or arm64.";
    this.#probed ??= probe(programs).then(
      () => undefined,
      (error) => {
        this.#hasFailed = true;
        return { reason: messageOf(error), remedy };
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
      const programs = this.#programs;
      const unavailable = await this.whyUnavailable();
      if (unavailable || !("bwrap" in programs)) throw new Error(unavailable?.reason);
      for (const each of pathsToCreate(sandboxPolicy, command)) cleanups.push(createAhead(each));
      const mounts = await resolveMounts({ ...sandboxPolicy, hidden: [...sandboxPolicy.hidden, ...this.#keyFiles()] });
      if (this.#isClosed) throw new Error("the session has closed");
      for (const folder of this.#protectedFolders(sandboxPolicy.root, foldersOn(ownPath))) {
        if (!mounts.writable.some((open) => isIn(open, folder))) continue;
        const { path, release } = holdPlaceholder(folder);
        mounts.readOnly.push(path);
        cleanups.push(release);
      }
      this.#temp ??= realpathSync(mkdtempSync(join(tmpdir(), "flotilla-sandbox-")));
      const { line, release } = await wrap(command, mounts, programs, this.#temp);
      cleanups.unshift(release);
      return { line, release: cleanUp };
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
    if (this.#temp) await rm(this.#temp, { recursive: true, force: true });
  }

  /** A program put on the PATH as `ls` would later run unasked, outside the sandbox. */
  #protectedFolders(root: string, path = this.#path): string[] {
    const onPath = path.filter((folder) => isIn(root, folder) && !isIn(folder, root));
    return [join(root, ".git"), join(root, ".flotilla"), ...onPath];
  }
}

function programsFor({ isOn, workspace, path }: SandboxSetup): Programs | Unavailable {
  if (!isOn) return { reason: "permissions.sandbox is false" };
  if (process.platform !== "linux") return { reason: "Flotilla has one only on Linux" };
  // A project must not bring its own.
  const folders = foldersOn(path).filter((folder) => !isIn(workspace, folder));
  const [bwrap, bash] = [findProgram("bwrap", folders), findProgram("bash", folders)];
  if (bwrap && bash) return { bwrap, bash };
  return { reason: `${bwrap ? "bash" : "bwrap"} is not on the PATH`, remedy: "Install the package bubblewrap." };
}
