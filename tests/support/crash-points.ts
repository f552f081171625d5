// Copies a scratch folder at every journal commit, as a crash at that moment would leave it.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { type Delegation, openSession, type Session } from "flotilla-agents";
import { modelFor, type Scripts, scratchFolders } from "./library.ts";

type Folders = ReturnType<typeof scratchFolders>;

/** Wraps the commits of every database that is opened, until the function that this returns is called. */
function interceptCommits(around: (commit: () => void) => void) {
  // The native methods are read-only, but the constructor's prototype can be replaced.
  const native = DatabaseSync.prototype;
  function prepare(this: unknown, sql: string) {
    const statement = native.prepare.call(this, sql);
    return sql === "COMMIT" ? { run: () => around(() => statement.run()) } : statement;
  }
  DatabaseSync.prototype = Object.create(native, { prepare: { value: prepare } });
  return () => {
    DatabaseSync.prototype = native;
  };
}

function contentsOf(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return JSON.stringify(entries.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "utf8")]));
}

/** Git may be removing files meanwhile, and then the copy starts over. */
function copyLive(from: string, to: string, triesLeft = 10) {
  try {
    cpSync(from, to, { recursive: true, filter: (path) => !/(-shm|\.lock)$/.test(path) });
  } catch (error) {
    if (triesLeft === 0) throw error;
    rmSync(to, { recursive: true, force: true });
    copyLive(from, to, triesLeft - 1);
  }
}

/**
 * There is a crash point after every commit, and one before it if the workspace has changed since the last.
 * Resolves with a function for each, which puts the folders back as they were then.
 */
export async function recordCrashPoints({ root, cwd }: Folders, work: () => Promise<void>) {
  const store = scratchFolders().root;
  const copies: string[] = [];
  let workspace = contentsOf(cwd);
  function copy() {
    copies.push(join(store, String(copies.length)));
    copyLive(root, copies.at(-1));
    workspace = contentsOf(cwd);
  }

  const stop = interceptCommits((commit) => {
    if (contentsOf(cwd) !== workspace) copy();
    commit();
    copy();
  });
  await work().finally(stop);
  if (copies.length === 0) throw new Error("No commit was seen. Does the journal still prepare a COMMIT statement?");
  return copies.map((copy) => () => {
    rmSync(root, { recursive: true });
    cpSync(copy, root, { recursive: true });
  });
}

/** The crash points of one delegation. */
export async function recordDelegation(
  folders: Folders,
  scripts: Scripts,
  delegation: Delegation,
  afterwards?: (session: Session) => Promise<unknown>,
) {
  const { home, cwd, env } = folders;
  const open = (resume?: string) => openSession({ home, cwd, env, resume, model: modelFor(scripts).model });
  let id = "";
  const crashPoints = await recordCrashPoints(folders, async () => {
    const session = await open();
    id = session.id;
    await (await session.delegate(delegation)).result;
    await afterwards?.(session);
    await session.close();
  });

  /** Goes on from whichever crash point has been restored, and returns the agent as it ends. */
  async function goOn(first?: (session: Session) => Promise<unknown>) {
    const session = await open(id);
    await first?.(session);
    const { agents } = await session.settle();
    await session.close();
    return agents[0];
  }
  return { crashPoints, goOn };
}
