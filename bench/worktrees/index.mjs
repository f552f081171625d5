// A worktree's start and merge against a plain git worktree add, in a large repository.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scrubbedEnvironment } from "../environment.mjs";
import { median } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { range } from "../workload.mjs";

const FOLDERS = 100;
const FILES_EACH = 100;
const ROUNDS = 5;

export async function checkWorktrees() {
  console.error("Worktrees");
  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  const options = { cwd: join(scratch, "repository"), env: scrubbedEnvironment(scratch), stdio: "pipe" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.test", "-c", "gc.auto=0", ...args], options);
  try {
    for (const folder of range(FOLDERS)) {
      mkdirSync(join(options.cwd, `part${folder}`), { recursive: true });
      for (const file of range(FILES_EACH))
        writeFileSync(join(options.cwd, `part${folder}/${file}.txt`), `Line of ${folder}/${file}\n`.repeat(100));
    }
    // Git doubts every file that is as new as its index, which no repository in use has.
    await sleep(1100);
    for (const args of [["init"], ["add", "."], ["commit", "-m", "All"], ["gc"]]) git(...args);
    const rounds = range(ROUNDS).map((round) => {
      const startedAt = performance.now();
      git("worktree", "add", "--detach", join(scratch, `plain${round}`));
      const plainMs = performance.now() - startedAt;
      return {
        plainMs,
        ...JSON.parse(execFileSync(process.execPath, [join(import.meta.dirname, "agent.mjs")], options)),
      };
    });
    const of = (name) => rounds.map((round) => round[name]);
    return [
      check("Starting and merging a worktree / git worktree add", median(of("ms")) / median(of("plainMs")), 2, 2),
      show("  Flotilla, ms", median(of("ms")), 0),
      show("  git, ms", median(of("plainMs")), 0),
      check("Longest stall meanwhile, ms", Math.max(...of("stallMs")), 100, 0),
    ];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
