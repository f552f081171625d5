// All that is around the engine in one run: its folders, its limits, the clock, and the history of what happened.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { DurableEvent } from "../../src/protocol/index.ts";
import { Clock } from "./clock.ts";
import type { Entry, Observation, Occasion } from "./history.ts";
import type { List } from "./lists.ts";
import { Random } from "./random.ts";

/** Agents replace these whole. */
export const CONTESTED = ["src/a/one.txt", "src/two.txt", "docs/three.txt"];
/** Agents only add lines to this one, above its last. */
export const LOG = { path: "src/log.txt", lastLine: "END" };

export const OUTAGE_TIMEOUT_MS = 120_000;

export class World {
  readonly random: Random;
  readonly clock = new Clock();
  readonly history: Entry[] = [];
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "world-")));
  readonly home = join(this.root, "home");
  readonly cwd = join(this.root, "workspace");
  readonly limits;
  readonly hasMaps: boolean;
  readonly lists: List[] = [];
  /** The share of requests that go wrong. */
  readonly faultRate: number;
  /** At the end, faults stop and agents wind up. */
  isCalm = false;
  isDown = false;
  /** Until then, every request meets a bad gateway. */
  outageUntil = 0;
  crash?: { commitsLeft: number; isStored: boolean };
  onCommit = () => {};
  readonly #contents = new Map<string, string>();
  /** By map: the file of its rows. */
  readonly #outputs = new Map<string, string>();

  constructor(seed: number) {
    const random = new Random(seed);
    this.random = random;
    this.hasMaps = seed % 3 === 0;
    this.faultRate = random.pick([0, 0.1, 0.2, 0.5]);
    this.limits = {
      maxRequests: random.pick([1, 3, 100, 100]),
      maxConcurrent: random.between(1, 5),
      maxPerTurn: random.pick([2, 5, 48]),
      maxFailures: random.between(1, 3),
      maxDepth: 2,
    };
    for (const path of CONTESTED) this.#contents.set(path, `<first ${path}>`);
    for (const [path, content] of [...this.#contents, [LOG.path, LOG.lastLine]]) {
      mkdirSync(dirname(join(this.cwd, path)), { recursive: true });
      writeFileSync(join(this.cwd, path), content);
    }
  }

  observe<Seen extends Observation>(observation: Seen): Seen {
    const entry = { ...observation, at: this.clock.now };
    this.history.push(entry);
    return entry;
  }

  read(path: string): string {
    return readFileSync(join(this.cwd, path), "utf8");
  }

  readOutputs(when: Occasion): void {
    for (const agent of this.#outputs.keys()) this.#readOutput(agent, when);
  }

  /** A crash comes just before a commit or just after it. The engine hears an error, and can store or change nothing more. */
  commit(events: DurableEvent[], store: () => void): void {
    this.#lookAtFiles();
    const crash = this.crash?.commitsLeft === 0 ? this.crash : undefined;
    if (this.crash) this.crash.commitsLeft -= 1;
    if (!crash || crash.isStored) {
      store();
      this.history.push(...events);
      for (const event of events) {
        if (event.type === "map_changed" && event.output) this.#outputs.set(event.agent, event.output.path);
        if (event.type === "run_ended") this.#readOutput(event.agent, "ended");
      }
    }
    this.onCommit();
    if (!crash) return;
    this.crash = undefined;
    this.isDown = true;
    this.observe({ type: "crashed" });
    throw new Error("the simulated process died");
  }

  #readOutput(agent: string, when: Occasion): void {
    const path = this.#outputs.get(agent);
    if (path)
      this.observe({ type: "output_read", agent, text: existsSync(path) ? readFileSync(path, "utf8") : "", when });
  }

  #lookAtFiles(): void {
    for (const [path, before] of this.#contents) {
      const after = this.read(path);
      if (after !== before) this.observe({ type: "file_replaced", path, before, after });
      this.#contents.set(path, after);
    }
  }
}
