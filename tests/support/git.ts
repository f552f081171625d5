import { execFileSync } from "node:child_process";

/** Makes the workspace a repository, with all that is in it committed unless `commits` is false. */
export function makeRepository({ cwd, env }: { cwd: string; env: NodeJS.ProcessEnv }, commits = true) {
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.test", ...args], {
      cwd,
      env,
      encoding: "utf8",
      stdio: "pipe",
    });
  git("init", "--initial-branch=main");
  if (commits)
    for (const args of [
      ["add", "."],
      ["commit", "-m", "First", "--allow-empty"],
    ])
      git(...args);
  return git;
}
