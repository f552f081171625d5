// A repository of many small files, in a scratch home.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scrubbedEnvironment } from "../environment.mjs";
import { range } from "../workload.mjs";

const FILES_EACH = 100;

/** `run` starts a script of this folder in the repository, and returns the JSON that it prints. */
export async function withRepository(fileCount, work) {
  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  const options = { cwd: join(scratch, "repository"), env: scrubbedEnvironment(scratch), stdio: "pipe" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.test", "-c", "gc.auto=0", ...args], options);
  const run = (script, ...args) =>
    JSON.parse(execFileSync(process.execPath, [join(import.meta.dirname, script), ...args], options));
  try {
    for (const folder of range(fileCount / FILES_EACH)) {
      mkdirSync(join(options.cwd, `part${folder}`), { recursive: true });
      for (const file of range(FILES_EACH))
        writeFileSync(join(options.cwd, `part${folder}/${file}.txt`), `Line of ${folder}/${file}\n`.repeat(100));
    }
    // Git doubts every file that is as new as its index, which no repository in use has.
    await sleep(1100);
    for (const args of [["init"], ["add", "."], ["commit", "--quiet", "-m", "All"], ["gc"]]) git(...args);
    return work({ scratch, git, run });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
