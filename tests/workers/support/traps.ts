// Sees each checkpoint on its way into a store, and holds up those that a test has chosen.
import { gunzipSync } from "node:zlib";
import type { Checkpoint } from "../../../src/engine/cluster/index.ts";
import { gate } from "../../support/wait.ts";

/** Before the store has it, or after that and before its writer knows. */
export type Side = "before" | "after";

export interface Written extends Checkpoint {
  /** That of its run, which in a map is the item's index. */
  position: number;
  bytes: number;
}

const CHECKPOINT_KEY = /\/runs\/\d+\/(\d+)-\d+(\?|$)/;

export const has = ({ events }: Checkpoint, type: string) => events.some((event) => event.type === type);

export class Traps {
  /** Those that a writer has tried to store. */
  readonly seen: Written[] = [];
  readonly #armed = new Set<{ side: Side; matches(written: Written): boolean; wait(): Promise<void> }>();

  /** Holds up the first that matches. */
  hold(side: Side, matches: (written: Written) => boolean) {
    const { open, reached, before } = gate();
    this.#armed.add({ side, matches, wait: before(undefined) });
    return { open, reached };
  }

  /** Resolves when the write may go on. */
  async pass(side: Side, key: string, body: Buffer): Promise<void> {
    const [, position] = CHECKPOINT_KEY.exec(key) ?? [];
    if (!position) return;
    const written = { ...JSON.parse(String(gunzipSync(body))), position: Number(position), bytes: body.length };
    if (side === "before") this.seen.push(written);
    const trap = [...this.#armed].find((each) => each.side === side && each.matches(written));
    if (!trap) return;
    this.#armed.delete(trap);
    await trap.wait();
  }
}
