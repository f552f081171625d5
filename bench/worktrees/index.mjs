// In a large repository: a worktree against a plain git worktree add, and what snapshots and the sandbox add to a command.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { median } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { range } from "../workload.mjs";
import { withRepository } from "./repository.mjs";

const ROUNDS = 5;

function time(work) {
  const startedAt = performance.now();
  work();
  return performance.now() - startedAt;
}

export const checkWorktrees = () =>
  withRepository(10_000, ({ scratch, git, run }) => {
    const rounds = range(ROUNDS).map((round) => ({
      plainMs: time(() => git("worktree", "add", "--detach", join(scratch, `plain${round}`))),
      ...run("agent.mjs"),
    }));
    const of = (name) => rounds.map((round) => round[name]);
    return [
      check("Starting and merging a worktree / git worktree add", median(of("ms")) / median(of("plainMs")), 2, 2),
      show("  Flotilla, ms", median(of("ms")), 0),
      show("  git, ms", median(of("plainMs")), 0),
      check("Longest stall meanwhile, ms", Math.max(...of("stallMs")), 100, 0),
    ];
  });

export const checkSnapshots = () =>
  withRepository(50_000, ({ git, run }) => {
    const statusMs = median(range(9).map(() => time(() => git("status", "--porcelain"))));
    const bareMs = median(range(9).map(() => time(() => execFileSync("bash", ["-c", "echo | tee /dev/null"]))));
    const { firstMs, readingMs, writingMs, parallelMs, isSandboxed, stallMs } = run("commands.mjs", "auto");
    if (!isSandboxed) throw new Error("This part needs the sandbox. flotilla doctor says why there is none.");
    return [
      check("Added to a command that writes / git status", (writingMs - readingMs) / statusMs, 3, 2),
      show("  git status, ms", statusMs, 0),
      show("  an agent with a command that writes, ms", writingMs, 0),
      show("  an agent with one that only reads, ms", readingMs, 0),
      show("  a bare shell, ms", bareMs, 0),
      show("  the first command that writes, ms", firstMs, 0),
      check("Eight agents that each write after 1 s, s", parallelMs / 1000, 2, 2),
      check("Longest stall after the first snapshot, ms", stallMs, 100, 0),
    ];
  });
