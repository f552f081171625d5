// Opens a session, meddles with it at random, and at last lets all its work finish.
import * as z from "zod";
import {
  FlotillaError,
  openSession,
  type Question,
  type Session,
  type SessionResult,
  type Tool,
} from "../../src/index.ts";
import { Author } from "./author.ts";
import { checkpointDifferences } from "./checkpoint.ts";
import { replay } from "./history.ts";
import { makeList } from "./lists.ts";
import { providerFor } from "./provider.ts";
import { OUTAGE_TIMEOUT_MS, type World } from "./world.ts";

const MOVES = {
  message: 3,
  steer: 4,
  pause: 4,
  resume: 5,
  stop: 2,
  halt: 1,
  background: 1,
  budget: 3,
  reopen: 1,
  crash: 5,
  outage: 2,
  jump: 2,
};

const MAP_MOVES = { "start a map": 3, "act on a map": 12, "act on an item": 6 };
const MAX_MAPS = 3;

export class User {
  readonly #world: World;
  readonly #author: Author;
  #session!: Session;

  constructor(world: World) {
    this.#world = world;
    this.#author = new Author(world);
  }

  async play(): Promise<SessionResult> {
    const world = this.#world;
    await this.#open();
    this.#say("Begin.");
    if (world.hasMaps && world.random.chance(0.4)) await this.#startMap();
    for (let left = world.random.between(0, world.hasMaps ? 30 : 20); left > 0; left--) {
      await this.#bideTime();
      if (world.isDown) await this.#open();
      await this.#move(left);
    }
    await world.clock.sleep(world.random.pick([0, 5000, 60_000]));
    world.crash = undefined;
    if (world.isDown) await this.#open();
    await this.#session.settle();
    world.readOutputs("at rest");

    world.isCalm = true;
    world.outageUntil = 0;
    // The last cool-down runs out.
    await world.clock.sleep(20_000);
    await this.#command("/budget off");
    await this.#command("/agents resume all");
    await this.#session.settle();
    await this.#finishMaps();
    const report = await this.#session.send("Finish.");
    world.readOutputs("at rest");
    await this.#close();
    return report;
  }

  /** A map may stop at its `first` items, then for want of consent, and then at ten failures in a row. */
  async #finishMaps(): Promise<void> {
    for (let round = 0; round < 3; round++) {
      for (const { ref } of this.#session.report().maps ?? []) await this.#command(`/map resume ${ref}`);
      await this.#session.settle();
    }
  }

  async #startMap(): Promise<void> {
    const { name, ...request } = makeList(this.#world, "user");
    this.#world.observe({ type: "user_acted", text: `a map over ${name}` });
    await this.#session.map(request).catch(allowRefusal);
  }

  /** Some moves land a few microtasks after a commit, in the middle of what that set off. */
  async #bideTime(): Promise<void> {
    const { clock, random } = this.#world;
    if (random.chance(0.5)) return clock.sleep(random.between(0, 1000));
    await new Promise<void>((resolve) => {
      this.#world.onCommit = resolve;
      clock.setTimeout(resolve, 2000);
    });
    for (let ticks = random.between(0, 30); ticks > 0; ticks--) await null;
  }

  async #move(number: number): Promise<void> {
    const { random, clock, hasMaps, lists, history } = this.#world;
    const { agents, usage, maps = [] } = this.#session.report();
    const ref = agents.length > 0 && random.chance(0.85) ? random.pick(agents).ref : "all";
    const budget = usage.inputTokens + usage.outputTokens + random.between(1, hasMaps ? 60_000 : 20_000);
    const move = random.weighted((hasMaps ? { ...MOVES, ...MAP_MOVES } : MOVES) as typeof MOVES & typeof MAP_MOVES);
    switch (move) {
      case "start a map":
        return lists.length < MAX_MAPS ? this.#startMap() : undefined;
      case "act on a map": {
        const verb = random.weighted({ pause: 2, resume: 4, stop: 1, retry: 3 });
        return this.#command(`/map ${verb} ${random.pick(maps)?.ref ?? "m1"}`);
      }
      case "act on an item": {
        const [, { runs }] = [...replay(history)][0];
        const item = random.pick(runs.filter(({ by }) => by === "map").slice(-4))?.ref ?? "m1.0";
        const verb = random.pick(["pause", "resume", "stop", "steer"]);
        return this.#command(`/agents ${verb} ${item}${verb === "steer" ? ` <steer ${number}>` : ""}`);
      }
      case "message":
        return this.#say(`<steer main ${number}>`);
      case "steer":
        return this.#command(`/agents steer ${ref} <steer ${number}>`);
      case "pause":
      case "resume":
      case "stop":
        return this.#command(`/agents ${move} ${ref}`);
      case "halt":
        return this.#command(random.pick(["/halt", "/stop"]));
      case "background":
        return this.#command("/bg current");
      case "budget":
        return this.#command(`/budget ${random.chance(0.3) ? "off" : budget}`);
      case "reopen":
        return this.#open();
      case "outage":
        this.#world.outageUntil = clock.now + random.pick([3000, 40_000, OUTAGE_TIMEOUT_MS + 60_000]);
        return clock.sleep(random.pick([0, 0, 20_000, OUTAGE_TIMEOUT_MS + 30_000]));
      case "jump": {
        // Longer than any timeout.
        const ms = random.pick([1, 1, -1]) * 3_600_000;
        clock.jump(ms, ms < 0 || random.chance(0.5));
        this.#world.outageUntil += ms;
        return void this.#world.observe({ type: "clock_jumped", ms });
      }
      case "crash":
        this.#world.crash ??= { commitsLeft: random.between(0, 15), isStored: random.chance(0.5) };
    }
  }

  /** Recovery can crash too. */
  async #open(): Promise<void> {
    const world = this.#world;
    const { maxRequests, ...limits } = world.limits;
    const subagents = { ...limits, outageTimeout: `${OUTAGE_TIMEOUT_MS}ms` };
    do {
      await this.#close();
      await world.clock.sleep(100);
      world.isDown = false;
      world.observe({ type: "opened" });
      try {
        this.#session = await openSession({
          home: world.home,
          cwd: world.cwd,
          env: { HOME: world.root },
          resume: this.#session?.id,
          model: { model: providerFor(world, this.#author), maxRequests, contextWindow: 1_000_000 },
          settings: { subagents, permissions: { mode: "all", sandbox: false }, questions: { agentTimeout: "3s" } },
          tools: [deployTool(world)],
          onQuestion: world.hasMaps && world.random.chance(0.5) ? (question) => this.#answer(question) : undefined,
        });
        await this.#command("/agents");
      } catch (error) {
        if (!world.isDown) throw error;
      }
    } while (world.isDown);
  }

  async #close(): Promise<void> {
    const world = this.#world;
    await this.#session?.close();
    world.readOutputs("closed");
    if (world.lists.length > 0)
      world.observe({ type: "checkpoint_compared", differences: checkpointDifferences(world.home) });
  }

  async #answer({ kind }: Question): Promise<string> {
    const { random, clock } = this.#world;
    await clock.sleep(random.pick([0, 100, 3000]));
    return kind === "approval" ? random.pick(["once", "once", "no"]) : "Go on.";
  }

  #say(text: string): void {
    this.#world.observe({ type: "user_acted", text });
    this.#session.send(text).catch(allowRefusal);
  }

  async #command(text: string): Promise<void> {
    this.#world.observe({ type: "user_acted", text });
    await this.#session.command(text).catch(allowRefusal);
    this.#world.observe({ type: "command_ended" });
  }
}

function allowRefusal(error: unknown): void {
  // Nobody but a map touches the file of its rows.
  if (!(error instanceof FlotillaError) || /since the map wrote it/.test(error.message)) throw error;
}

/** Stands for a command: it takes a while, and must not be run twice. */
const deployTool = (world: World): Tool<{ call: string }> => ({
  name: "deploy",
  description: "Deploys.",
  input: z.object({ call: z.string() }),
  async run({ call }) {
    world.observe({ type: "deployed", call });
    await world.clock.sleep(world.random.between(0, 500));
    return "Deployed.";
  },
});
