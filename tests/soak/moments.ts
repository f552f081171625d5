// When to kill. Most of a run is waiting, so a kill is aimed at a kind of moment, then put off by a random delay.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { globSync } from "tinyglobby";
import type { NewEvent } from "../../src/protocol/index.ts";
import type { World } from "./checks.ts";
import { COMMAND_LOG } from "./work.ts";

/** Follows the journal of the latest session while another process writes it. */
export class Tail {
  readonly events: NewEvent[] = [];
  readonly #sessions: string;
  readonly #passedOver = new Set<string>();
  #database?: DatabaseSync;

  constructor(home: string) {
    this.#sessions = join(home, ".flotilla", "sessions");
  }

  read(): NewEvent[] {
    try {
      const path = this.#database ? undefined : this.#journals().find((each) => !this.#passedOver.has(each));
      if (path) this.#database = new DatabaseSync(path, { readOnly: true });
      const rows = this.#database
        ?.prepare("SELECT fact FROM events WHERE seq > ? ORDER BY seq")
        .all(this.events.length);
      for (const { fact } of rows ?? []) this.events.push(JSON.parse(fact));
    } catch {
      // It is being made or recovered. The next look will do.
    }
    return this.events;
  }

  /** The next process must find the journal as a crash leaves it, with no reader holding it open. */
  close() {
    this.#database?.close();
    this.#database = undefined;
  }

  awaitNewSession() {
    for (const path of this.#journals()) this.#passedOver.add(path);
    this.events.length = 0;
  }

  #journals() {
    // A session is built in a hidden folder, then moved.
    const inside = (folder: string) =>
      readdirSync(folder).flatMap((name) => (name[0] === "." ? [] : join(folder, name)));
    const sessions = existsSync(this.#sessions) ? inside(this.#sessions).flatMap(inside) : [];
    return sessions.map((folder) => join(folder, "journal.db")).filter(existsSync);
  }
}

export interface Moment {
  /** A number that grows when such a moment comes. With none, the delay counts from the launch. */
  sign?(world: World, events: NewEvent[]): number;
  withinMs: number;
}

const after = (type: NewEvent["type"], withinMs: number): Moment => ({
  sign: (_, events) => events.filter((event) => event.type === type).length,
  withinMs,
});

/** Git makes a lock file beside the index for each step of a snapshot. */
const snapshotActivity = (home: string) =>
  globSync(".flotilla/sessions/*/*/snapshots/*/scratch", {
    cwd: home,
    absolute: true,
    onlyDirectories: true,
    expandDirectories: false,
  }).reduce((sum, folder) => sum + (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0), 0);

/** A draft of a map's rows is named after the map, whose id ends in zeros. */
const draftActivity = (cwd: string) =>
  readdirSync(cwd)
    .filter((name) => /^\.flotilla-.*0{8}\.tmp$/.test(name))
    .reduce((sum, name) => sum + (statSync(join(cwd, name), { throwIfNoEntry: false })?.mtimeMs ?? 0), 0);

export const MOMENTS: Record<string, Moment> = {
  "start-up": { withinMs: 300 },
  recovery: after("session_recovered", 30),
  request: { sign: ({ server }) => server.requests.length, withinMs: 50 },
  "call start": after("call_started", 5),
  "command start": {
    sign: ({ home }) => statSync(join(home, COMMAND_LOG), { throwIfNoEntry: false })?.size ?? 0,
    withinMs: 0,
  },
  command: after("job_started", 120),
  snapshot: { sign: ({ home }) => snapshotActivity(home), withinMs: 10 },
  "changes found": after("changes_found", 3),
  "file change": after("files_changed", 2),
  worktree: after("worktree_opened", 40),
  merge: after("batch_began", 3),
  "after a merge": after("batch_ended", 20),
  result: after("run_ended", 10),
  "item start": after("item_started", 10),
  check: {
    sign: (_, events) => events.filter((event) => event.type === "job_started" && /test !/.test(event.command)).length,
    withinMs: 80,
  },
  row: after("item_ended", 3),
  "output draft": { sign: ({ cwd }) => draftActivity(cwd), withinMs: 0 },
  // The hash of the new rows is stored just before the draft takes the file's place.
  output: {
    sign: (_, events) => events.filter((event) => event.type === "map_changed" && event.output?.hashes.length).length,
    withinMs: 1,
  },
  "taking back": after("batch_began", 15),
};
