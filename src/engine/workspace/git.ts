import { execFile } from "node:child_process";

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
    execFile("git", args, { cwd: root, env }, (error, stdout) => resolve(error !== null || stdout !== ""));
  });
}
