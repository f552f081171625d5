import { execFile } from "node:child_process";
import { counted, oneLine } from "../../text/index.ts";
import { foldersUpFrom, isRepositoryTop } from "../os/index.ts";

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

/** Whether any of the paths differs from what git has committed. When git cannot tell, it is taken to. */
export function hasUncommitted(root: string, paths: readonly string[], env: NodeJS.ProcessEnv): Promise<boolean> {
  const ignored = paths.includes(".") ? [] : ["--ignored"];
  const args = [
    "--literal-pathspecs",
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-unormal",
    ...ignored,
    "--",
    ...paths,
  ];
  return new Promise((resolve) => {
    execFile("git", args, { cwd: root, env: refusingBareRepositories(env) }, (error, stdout) =>
      resolve(error !== null || stdout !== ""),
    );
  });
}

/** The branch and how much is uncommitted, as a sentence for a model. Files are not named, since rules may hide them. */
export function describeRepository(root: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<string> {
  const args = [
    "-c",
    "core.fsmonitor=false",
    "--no-optional-locks",
    "status",
    "--porcelain",
    "--branch",
    "-unormal",
    "--no-ahead-behind",
    "--ignore-submodules",
  ];
  return new Promise((resolve) => {
    execFile(
      "git",
      args,
      { cwd: root, env: refusingBareRepositories(env), timeout: STATUS_MS, signal },
      (error, stdout) => {
        const [head = "", ...changes] = stdout.trimEnd().split("\n");
        const branch = oneLine(head.replace(/^## (No commits yet on )?|\.\.\..*/g, ""), 80);
        const where = branch === "HEAD (no branch)" ? "no branch (detached HEAD)" : `the branch "${branch}"`;
        const state = changes.length > 0 ? counted(changes.length, "uncommitted change") : "nothing uncommitted";
        resolve(error ? "It is in a git repository." : `As this turn began, git was on ${where}, with ${state}.`);
      },
    );
  });
}
