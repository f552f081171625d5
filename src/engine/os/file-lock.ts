import { DatabaseSync } from "@photostructure/sqlite";

const SQLITE_BUSY = 5;

export const isBusy = (error: unknown): boolean =>
  error instanceof Error && "errcode" in error && (Number(error.errcode) & 0xff) === SQLITE_BUSY;

/**
 * Takes an exclusive lock and returns the function that releases it, or undefined if it is held.
 * Node has no `flock`. An open SQLite transaction is one, on every platform, and the OS ends it with the process.
 */
export function tryLock(path: string, timeoutMs = 0): (() => void) | undefined {
  const database = new DatabaseSync(path, { timeout: timeoutMs });
  try {
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return () => database.close();
  } catch (error) {
    database.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}
