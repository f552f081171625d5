import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { refusal } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { systemCodeOf } from "../../../util/index.ts";

/** No program of the repository's runs, and nothing depends on who the user is. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "safe.bareRepository=explicit",
  "submodule.recurse=false",
  "checkout.workers=0",
  "commit.gpgSign=false",
  "user.name=Flotilla",
  "user.email=flotilla@localhost",
].flatMap((setting) => ["-c", setting]);

interface GitSetup {
  env: NodeJS.ProcessEnv;
  /** For indexes and files that are needed for a moment. */
  scratch: string;
}

interface Call {
  index?: string;
  input?: string;
  /** An exit code, besides 0, that is an answer and no failure. */
  orCode?: number;
}

/** Runs git in one working tree. */
export class Repository {
  readonly top: string;
  readonly setup: GitSetup;
  #index?: Promise<string>;

  constructor(top: string, setup: GitSetup) {
    this.top = top;
    this.setup = setup;
  }

  static async containing(folder: string, setup: GitSetup): Promise<Repository> {
    return new Repository(await new Repository(folder, setup).git(["rev-parse", "--show-toplevel"]), setup);
  }

  git(args: readonly string[], { index, input, orCode }: Call = {}): Promise<string> {
    const inherited = Object.entries(this.setup.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      GIT_LITERAL_PATHSPECS: "1",
      ...(index && { GIT_INDEX_FILE: index }),
    };
    return new Promise((resolve, reject) => {
      const child = execFile(
        "git",
        [...SETTINGS, ...args],
        { cwd: this.top, env, maxBuffer: 2 ** 28 },
        (error, stdout, stderr) => {
          if (!error || error.code === orCode) resolve(stdout.replace(/\n$/, ""));
          else if (systemCodeOf(error) === "ENOENT") reject(refusal(`git is not installed, or ${this.top} is gone`));
          else reject(refusal(`git ${args[0]} failed: ${oneLine(stderr || error.message, 400)}`));
        },
      );
      child.stdin?.on("error", () => {}).end(input);
    });
  }

  /** For output that `-z` has ended each item of. */
  async list(args: readonly string[], call?: Call): Promise<string[]> {
    return (await this.git(args, call)).split("\0").slice(0, -1);
  }

  /** Gives the work a path that nothing else uses, and takes away whatever it put there. */
  async withScratch<Result>(work: (path: string) => Promise<Result>): Promise<Result> {
    await mkdir(this.setup.scratch, { recursive: true });
    const path = join(this.setup.scratch, randomUUID());
    return work(path).finally(() => rm(path, { recursive: true, force: true }));
  }

  /** Where its own index is. */
  index(): Promise<string> {
    this.#index ??= this.git(["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    return this.#index;
  }
}
