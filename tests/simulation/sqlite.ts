// The real SQLite, with a hook on the journal's commits. `launch.mjs` has the engine import this in its place.
import * as sqlite from "@photostructure/sqlite";
import type { DurableEvent } from "../../src/protocol/index.ts";

export const hooks = { commit: (_events: DurableEvent[], store: () => void) => store() };

export class DatabaseSync extends sqlite.DatabaseSync {
  readonly #uncommitted: DurableEvent[] = [];

  prepare(sql: string) {
    const statement = super.prepare(sql);
    if (sql === "COMMIT") return { run: () => hooks.commit(this.#uncommitted.splice(0), () => statement.run()) };
    if (!sql.startsWith("INSERT INTO events")) return statement;
    return {
      run: (seq: number, at: number, json: string, ...rest: (string | number | null)[]) => {
        this.#uncommitted.push({ ...JSON.parse(json), seq, at });
        statement.run(seq, at, json, ...rest);
      },
    };
  }

  /** A session's first events are committed this way, before there is anything to crash. */
  exec(sql: string) {
    if (sql === "COMMIT") hooks.commit(this.#uncommitted.splice(0), () => super.exec(sql));
    else super.exec(sql);
  }

  /** The OS does this for a process that dies. */
  close() {
    if (this.isTransaction) super.exec("ROLLBACK");
    super.close();
  }
}
