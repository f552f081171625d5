import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { counted, oneLine } from "../../text/index.ts";
import { foldersUpFrom, isRepositoryTop } from "../os/index.ts";

const STATUS = ["--no-optional-locks", "status", "--porcelain", "-unormal"];
/** A turn waits no longer than this to learn the state of a large repository. */
const STATUS_MS = 1500;

export const isInRepository = (path: string): boolean => foldersUpFrom(path).some(isRepositoryTop);

/** A folder that an agent has laid out as a bare repository would have git run the programs that its config names. */
export function refusingBareRepositories(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const count = Number(env.GIT_CONFIG_COUNT) || 0;
  return {
    ...env,
    GIT_CONFIG_COUNT: String(count + 1),
    [`GIT_CONFIG_KEY_${count}`]: "safe.bareRepository",
    [`GIT_CONFIG_VALUE_${count}`]: "explicit",
  };
}

/** Undefined if git fails. */
function runGit(
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  limits?: { timeout: number; signal: AbortSignal },
): Promise<string | undefined> {
  const options = { cwd, env: refusingBareRepositories(env), ...limits };
  return promisify(execFile)("git", args, options).then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}

/** Whether any of the paths differs from what git has committed. When git cannot tell, it is taken to. */
export async function hasUncommitted(root: string, paths: readonly string[], env: NodeJS.ProcessEnv): Promise<boolean> {
  const ignored = paths.includes(".") ? [] : ["--ignored"];
  return (await runGit(["--literal-pathspecs", ...STATUS, ...ignored, "--", ...paths], root, env)) !== "";
}

/** The branch and how much is uncommitted, as a sentence for a model. Files are not named, since rules may hide them. */
export async function describeRepository(root: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<string> {
  const args = ["-c", "core.fsmonitor=false", ...STATUS, "--branch", "--no-ahead-behind", "--ignore-submodules"];
  const status = await runGit(args, root, env, { timeout: STATUS_MS, signal });
  if (status === undefined) return "It is in a git repository.";
  const [head = "", ...changes] = status.trimEnd().split("\n");
  const branch = oneLine(head.replace(/^## (No commits yet on )?|\.\.\..*/g, ""), 80);
  const where = branch === "HEAD (no branch)" ? "no branch (detached HEAD)" : `the branch "${branch}"`;
  const state = changes.length > 0 ? counted(changes.length, "uncommitted change") : "nothing uncommitted";
  return `As this turn began, git was on ${where}, with ${state}.`;
}
