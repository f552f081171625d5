// Opens a session, meddles with it at random, and at last lets all its work finish.
import * as z from "zod";
import { FlotillaError, openSession, type Session, type SessionResult, type Tool } from "../../src/index.ts";
import { Author } from "./author.ts";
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
    for (let left = world.random.between(0, 20); left > 0; left--) {
      await this.#bideTime();
      if (world.isDown) await this.#open();
      await this.#move(left);
    }
    await world.clock.sleep(world.random.pick([0, 5000, 60_000]));
    world.crash = undefined;
    if (world.isDown) await this.#open();
    await this.#session.settle();

    world.isCalm = true;
    world.outageUntil = 0;
    // The last cool-down runs out.
    await world.clock.sleep(20_000);
    await this.#command("/budget off");
    await this.#command("/agents resume all");
    await this.#session.settle();
    const report = await this.#session.send("Finish.");
    await this.#session.close();
    return report;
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
    const { random, clock } = this.#world;
    const { agents, usage } = this.#session.report();
    const ref = agents.length > 0 && random.chance(0.85) ? random.pick(agents).ref : "all";
    const budget = usage.inputTokens + usage.outputTokens + random.between(1, 20_000);
    const move = random.weighted(MOVES);
    switch (move) {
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
      await this.#session?.close();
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
        });
        await this.#command("/agents");
      } catch (error) {
        if (!world.isDown) throw error;
      }
    } while (world.isDown);
  }

  #say(text: string): void {
    this.#world.observe({ type: "user_acted", text });
    this.#session.send(text).catch(allowRefusal);
  }

  async #command(text: string): Promise<void> {
    this.#world.observe({ type: "user_acted", text });
    await this.#session.command(text).catch(allowRefusal);
  }
}

function allowRefusal(error: unknown): void {
  if (!(error instanceof FlotillaError)) throw error;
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
