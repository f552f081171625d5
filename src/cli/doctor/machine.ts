// What Flotilla needs of the machine. It does not load the engine, which cannot load without SQLite.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Check } from "../../engine/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf, systemCodeOf } from "../../util/index.ts";

const OLDEST = { node: "20.20", git: "2.38" };
const REINSTALL = "Install Flotilla again with this Node, without --omit=optional.";

async function versionOf(program: string): Promise<string> {
  const { stdout } = await promisify(execFile)(program, ["--version"], { timeout: 10_000 });
  return /\d+(\.\d+)+/.exec(stdout)?.[0] ?? oneLine(stdout, 40);
}

/** `find` returns what to say when all is well. */
const runCheck = (name: string, remedy: string, find: () => Promise<string>): Promise<Check> =>
  find().then(
    (text) => ({ name, status: "ok", text }),
    (error) => {
      const text = /^spawn .*ENOENT/.test(messageOf(error)) ? "not found" : oneLine(messageOf(error));
      return { name, status: "problem", text, remedy };
    },
  );

async function atLeast(oldest: string, version: string): Promise<string> {
  if (version.localeCompare(oldest, "en", { numeric: true }) >= 0) return version;
  throw new Error(`${version} is older than ${oldest}`);
}

export const checkMachine = (): Promise<Check[]> =>
  Promise.all([
    runCheck("Node", `Install Node ${OLDEST.node} or later.`, () => atLeast(OLDEST.node, process.versions.node)),
    runCheck("bash", "Install bash and put it on PATH: agents run their commands with it.", () => versionOf("bash")),
    runCheck("git", `Install git ${OLDEST.git} or later, if you work in repositories.`, async () =>
      atLeast(OLDEST.git, await versionOf("git")),
    ).then((check): Check => (check.status === "ok" ? check : { ...check, status: "warning" })),
    runCheck("ripgrep", REINSTALL, async () => versionOf((await import("@vscode/ripgrep")).rgPath)),
    runCheck("SQLite", REINSTALL, () => useSqlite(":memory:")),
  ]);

/** A home that does not exist yet is tried in the folder that would hold it, so that nothing is left behind. */
export const checkHome = (home: string): Promise<Check> =>
  runCheck("Home", "Make it a writable folder on a local disk, or point FLOTILLA_HOME at one.", async () => {
    let parent = home;
    while (!existsSync(parent)) parent = dirname(parent);
    let scratch: string | undefined;
    try {
      scratch = mkdtempSync(join(parent, ".doctor-"));
      await useSqlite(join(scratch, "trial.db"));
      return `${home} ${parent === home ? "is writable" : "can be created"}`;
    } catch (error) {
      throw new Error(`${home} cannot hold sessions (${scratch ? messageOf(error) : systemCodeOf(error)})`);
    } finally {
      if (scratch) rmSync(scratch, { recursive: true, force: true });
    }
  });

/** Returns its version. */
async function useSqlite(path: string): Promise<string> {
  const { DatabaseSync } = await import("@photostructure/sqlite");
  const database = new DatabaseSync(path);
  try {
    database.exec("PRAGMA journal_mode = WAL; CREATE TABLE trial (value)");
    return String(database.prepare("SELECT sqlite_version() AS version").get().version);
  } finally {
    database.close();
  }
}
