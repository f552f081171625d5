import { execFile } from "node:child_process";
import { foldersUpFrom, isRepositoryTop } from "../os/index.ts";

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
