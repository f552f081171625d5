// Makes a new worktree ready for work, and says what its merge leaves to be installed.
import { describeJobState } from "../../display/index.ts";
import { type Dependencies, type FileChange, refusal, type Worktree } from "../../protocol/index.ts";
import { excerptOfFailure, firstFew, oneLine } from "../../text/index.ts";
import type { RunContext } from "../loop/index.ts";
import { escapeGlob } from "../policy/index.ts";
import {
  type BlobStore,
  changesDependencies,
  fingerprintOf,
  provideDependencies,
  type Workspaces,
} from "../workspace/index.ts";

const OUTPUT_READ = 20_000;
const NAMES_SHOWN = 8;

/** `from` is the top of the parent's checkout, and `ignored` what git ignores there. */
export async function dependenciesFor(
  { id, signal }: RunContext,
  workspaces: Workspaces,
  { path, root }: Worktree,
  from: string,
  ignored: string[],
): Promise<Dependencies> {
  const { setup } = workspaces.worktreeSettings;
  const copy = [...workspaces.worktreeSettings.copy, ...hookAndSkillGlobs(workspaces)];
  // It has no worktree yet, so this is its parent's.
  const env = workspaces.commandEnvOf(id);
  const dependencies = await provideDependencies({ from, to: path, root, ignored, copy, env, signal });
  return setup ? { ...dependencies, awaitsSetup: true } : dependencies;
}

/** Many projects have git ignore these, and an agent in a worktree needs them all the same. */
function hookAndSkillGlobs(workspaces: Workspaces): string[] {
  const { disk, hookScripts = [], skillFolders } = workspaces.permissions();
  const helpers = hookScripts.length > 0 ? [".claude/hooks"] : [];
  return [...hookScripts, ...helpers, ...(skillFolders?.() ?? [])]
    .map((path) => disk.resolve(path))
    .flatMap(({ name, outside }) => (outside || name === "." ? [] : escapeGlob(name)));
}

/** Runs `worktree.setup`, unless that has succeeded in this worktree. `listIgnored` gives the worktree's ignored files. */
export async function setUpWorktree(
  run: RunContext,
  { jobs, worktreeSettings }: Workspaces,
  listIgnored: (worktree: Worktree) => Promise<string[]>,
): Promise<void> {
  const { worktree } = run.agent;
  if (!worktree?.dependencies?.awaitsSetup) return;
  const command = worktreeSettings.setup;
  if (command) {
    // The user wrote it or has trusted it, and an install needs the network.
    const request = { agent: run.id, command, sandboxPolicy: undefined };
    const { end, output } = await jobs.capture(request, run.signal, OUTPUT_READ);
    if (end.exitCode !== 0)
      throw refusal(
        `worktree.setup \`${oneLine(command, 100)}\` failed (${describeJobState({ end })}), and a resume tries it again${output && `. It said: ${excerptOfFailure(output)}`}`,
      );
  }
  const made = (await listIgnored(worktree)).map((name) => name.replace(/\/$/, ""));
  const provided = [...new Set([...worktree.dependencies.provided, ...made])];
  const installed = await fingerprintOf(worktree.path, provided);
  const dependencies = { ...worktree.dependencies, provided, installed, readyAt: Date.now(), awaitsSetup: undefined };
  run.commit([{ type: "worktree_changed", agent: run.id, worktree: { ...worktree, dependencies } }]);
}

/** Why dependencies need installing after a merge, if they do. */
export function whyInstall(changes: readonly FileChange[], leftBehind: string[], blobs: BlobStore): string | undefined {
  const textOf = (hash: string | null) => String((hash && blobs.read(hash)) ?? "");
  const files = changes
    .filter(({ path, before, after }) => changesDependencies(path, () => [before, after].map(textOf)))
    .map(({ path }) => path);
  const reasons = [
    files.length > 0 && `the merge changed ${firstFew(files, NAMES_SHOWN)}`,
    leftBehind.length > 0 && `${firstFew(leftBehind, NAMES_SHOWN)} had been installed or patched only in the worktree`,
  ];
  return reasons.filter(Boolean).join(", and ") || undefined;
}
