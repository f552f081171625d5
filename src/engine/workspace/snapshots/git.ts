// Runs git for Flotilla's own purposes. None of the repository's hooks runs, and nothing depends on who the user is.
import { execFile, spawn } from "node:child_process";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { FlotillaError, refusal } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { systemCodeOf } from "../../../util/index.ts";

export const COMMITTER = "flotilla@localhost";

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.looseCompression=1",
  "index.skipHash=true",
  "safe.bareRepository=explicit",
  "submodule.recurse=false",
  "checkout.workers=0",
  "commit.gpgSign=false",
  "user.name=Flotilla",
  `user.email=${COMMITTER}`,
].flatMap((setting) => ["-c", setting]);

const MAX_OUTPUT_BYTES = 2 ** 30;

/** Starting a process holds up the event loop, so those that are asked for together start in separate turns. */
const oneStartATurn = pLimit(1);

interface Call {
  input?: string | Buffer;
  /** An exit code, besides 0, that is an answer and no failure. */
  orCode?: number;
  timeoutMs?: number;
}

export class Git {
  readonly cwd: string;
  readonly #env: NodeJS.ProcessEnv;

  private constructor(cwd: string, env: NodeJS.ProcessEnv) {
    this.cwd = cwd;
    this.#env = env;
  }

  /** In whichever repository holds the folder. */
  static in(cwd: string, env: NodeJS.ProcessEnv): Git {
    const redirects = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/;
    const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !redirects.test(name)));
    return new Git(cwd, {
      ...inherited,
      GIT_LITERAL_PATHSPECS: "1",
      GIT_NO_LAZY_FETCH: "1",
      GIT_COMMITTER_EMAIL: COMMITTER,
    });
  }

  with(variables: NodeJS.ProcessEnv, cwd: string = this.cwd): Git {
    return new Git(cwd, { ...this.#env, ...variables });
  }

  async run(args: readonly string[], call?: Call): Promise<string> {
    return String(await this.bytes(args, call)).replace(/\n$/, "");
  }

  async bytes(args: readonly string[], { input, orCode, timeoutMs: timeout }: Call = {}): Promise<Buffer> {
    await oneStartATurn(() => nextTurn());
    const options = {
      cwd: this.cwd,
      env: this.#env,
      maxBuffer: MAX_OUTPUT_BYTES,
      timeout,
      encoding: "buffer",
    } as const;
    return new Promise((resolve, reject) => {
      const child = execFile("git", [...SETTINGS, ...args], options, (error, stdout, stderr) => {
        if (!error || error.code === orCode) resolve(stdout);
        else if (systemCodeOf(error) === "ENOENT") reject(refusal(`git is not installed, or ${this.cwd} is gone`));
        else if (error.killed) reject(new TooLarge(`git ${args[0]} took too long`));
        else reject(refusal(`git ${args[0]} failed: ${oneLine(String(stderr) || error.message, 400)}`));
      });
      child.stdin?.on("error", () => {}).end(input);
    });
  }

  /** For output in which `-z` has ended each item. */
  async list(args: readonly string[], call?: Call): Promise<string[]> {
    return (await this.run(args, call)).split("\0").slice(0, -1);
  }

  /** The content of each object, in order, or undefined where there is none. */
  async *read(ids: readonly string[]): AsyncGenerator<Buffer | undefined> {
    if (ids.length === 0) return;
    const child = spawn("git", [...SETTINGS, "cat-file", "--batch", "--buffer"], { cwd: this.cwd, env: this.#env });
    child.on("error", (error) => child.stdout.destroy(error));
    child.stdin.on("error", () => {}).end(`${ids.join("\n")}\n`);
    let chunks: Buffer[] = [];
    let [length, needed, count] = [0, 1, 0];
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      length += chunk.length;
      if (length < needed) continue;
      let rest = Buffer.concat(chunks);
      for (let start = rest.indexOf("\n") + 1; start > 0; start = rest.indexOf("\n") + 1) {
        const size = Number(rest.toString("latin1", 0, start).split(" ")[2] ?? -1);
        needed = start + size + 1;
        if (rest.length < needed) break;
        yield size < 0 ? undefined : rest.subarray(start, start + size);
        [rest, needed, count] = [rest.subarray(needed), 1, count + 1];
      }
      [chunks, length] = [[rest], rest.length];
    }
    if (count < ids.length) throw refusal("git cat-file failed");
  }
}

/** The folder is past a limit, so trying again is of no use. */
export class TooLarge extends FlotillaError {
  constructor(message: string) {
    super("refused", message);
  }
}

export const nulTerminated = (items: readonly string[]): string => items.map((item) => `${item}\0`).join("");
