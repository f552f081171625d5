// Copies a scratch folder at every journal commit, as a crash at that moment would leave it.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type * as Sqlite from "@photostructure/sqlite";

let aroundCommit = (commit: () => void) => commit();

/** The real SQLite, with a hook on its commits. */
export function observed(sqlite: typeof Sqlite) {
  class DatabaseSync extends sqlite.DatabaseSync {
    prepare(sql: string) {
      const statement = super.prepare(sql);
      return sql === "COMMIT" ? { run: () => aroundCommit(() => statement.run()) } : statement;
    }
  }
  return { ...sqlite, DatabaseSync };
}

function contentsOf(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return JSON.stringify(entries.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "utf8")]));
}

/** There is a cut after every commit, and one before it if the workspace has changed since the last. */
export async function recordCrashPoints(
  folders: { root: string; cwd: string },
  store: string,
  work: () => Promise<void>,
) {
  const cuts: string[] = [];
  let workspace = contentsOf(folders.cwd);
  function cut() {
    cuts.push(join(store, String(cuts.length)));
    cpSync(folders.root, cuts.at(-1), { recursive: true, filter: (path) => !/(-shm|\.lock)$/.test(path) });
    workspace = contentsOf(folders.cwd);
  }

  aroundCommit = (commit) => {
    if (contentsOf(folders.cwd) !== workspace) cut();
    commit();
    cut();
  };
  await work().finally(() => {
    aroundCommit = (commit) => commit();
  });
  return cuts.map((copy) => () => {
    rmSync(folders.root, { recursive: true });
    cpSync(copy, folders.root, { recursive: true });
  });
}
