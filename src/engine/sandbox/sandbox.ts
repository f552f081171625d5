// One session's sandbox. Nothing is loaded or run until a command needs it.
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refusal } from "../../protocol/index.ts";
import { isIn, messageOf } from "../../util/index.ts";
import type { SandboxPolicy } from "../policy/index.ts";
import { makeAhead, toBeMade } from "./openings.ts";
import { clearAbandoned, seal } from "./placeholders.ts";
import { probe } from "./probe.ts";
import { type Enclosure, findProgram, foldersOn, type Programs, wrap } from "./runtime.ts";
import { survey } from "./survey.ts";

export interface SandboxSetup {
  isOn: boolean;
  workspace: string;
  /** The PATH that commands get. */
  path: string | undefined;
  /** Files to hide beside those that a confinement names. */
  keyFiles(): string[];
}

/** Why there is no sandbox. */
export interface Hindrance {
  reason: string;
  wayOut?: string;
}

export class Sandbox {
  readonly #path: string[];
  readonly #keyFiles: () => string[];
  readonly #programs: Programs | Hindrance;
  #probed?: Promise<Hindrance | undefined>;
  #temp?: string;
  #hasFailed = false;
  #isClosed = false;

  constructor(setup: SandboxSetup) {
    this.#path = foldersOn(setup.path);
    this.#keyFiles = setup.keyFiles;
    this.#programs = programsFor(setup);
    if (this.mayWork) this.#foldersToSeal(setup.workspace).forEach(clearAbandoned);
  }

  /** It is switched on, is installed, and has not failed its trial. Only `hindrance` tells whether it works. */
  get mayWork(): boolean {
    return "bwrap" in this.#programs && !this.#hasFailed;
  }

  /** Undefined if it works, which is tried once. */
  hindrance(): Promise<Hindrance | undefined> {
    const programs = this.#programs;
    if (!("bwrap" in programs)) return Promise.resolve(programs);
    const wayOut = "It needs unprivileged user namespaces, which a container or AppArmor may refuse, on x64 or arm64.";
    this.#probed ??= probe(programs).then(
      () => undefined,
      (error) => {
        this.#hasFailed = true;
        return { reason: messageOf(error), wayOut };
      },
    );
    return this.#probed;
  }

  /** Throws if the command cannot be confined. */
  async enclose(command: string, sandboxPolicy: SandboxPolicy): Promise<Enclosure> {
    const chores: (() => void)[] = [];
    const tidy = () => {
      for (const chore of chores) chore();
    };
    try {
      const programs = this.#programs;
      const hindrance = await this.hindrance();
      if (hindrance || !("bwrap" in programs)) throw new Error(hindrance?.reason);
      for (const each of toBeMade(sandboxPolicy, command)) chores.push(makeAhead(each));
      const mounts = await survey({ ...sandboxPolicy, hidden: [...sandboxPolicy.hidden, ...this.#keyFiles()] });
      if (this.#isClosed) throw new Error("the session has closed");
      for (const folder of this.#foldersToSeal(sandboxPolicy.root)) {
        if (!mounts.writable.some((open) => isIn(open, folder))) continue;
        const { path, release } = seal(folder);
        mounts.readOnly.push(path);
        chores.push(release);
      }
      this.#temp ??= realpathSync(mkdtempSync(join(tmpdir(), "flotilla-sandbox-")));
      const { line, release } = await wrap(command, mounts, programs, this.#temp);
      chores.unshift(release);
      return { line, release: tidy };
    } catch (error) {
      tidy();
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
  #foldersToSeal(root: string): string[] {
    const onPath = this.#path.filter((folder) => isIn(root, folder) && !isIn(folder, root));
    return [join(root, ".git"), join(root, ".flotilla"), ...onPath];
  }
}

function programsFor({ isOn, workspace, path }: SandboxSetup): Programs | Hindrance {
  if (!isOn) return { reason: "permissions.sandbox is false" };
  if (process.platform !== "linux") return { reason: "Flotilla has one only on Linux" };
  // A project must not bring its own.
  const folders = foldersOn(path).filter((folder) => !isIn(workspace, folder));
  const [bwrap, bash] = [findProgram("bwrap", folders), findProgram("bash", folders)];
  if (bwrap && bash) return { bwrap, bash };
  return { reason: `${bwrap ? "bash" : "bwrap"} is not on the PATH`, wayOut: "Install the package bubblewrap." };
}
