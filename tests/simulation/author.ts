// Makes up the model's replies. Whatever it writes is unique, so that a check can tell where each piece ended up.
import type { Reply } from "./history.ts";
import { makeList } from "./lists.ts";
import { CONTESTED, LOG, type World } from "./world.ts";

type Call = Omit<Reply["calls"][number], "id">;

const MAX_DELEGATIONS = 8;
const MAX_MAPS = 2;
const MAX_BUSY_REPLIES = 40;
const SCOPES = [["src"], ["src/a"], ["docs"], ["src/*.txt", "docs"]];

export class Author {
  readonly #world: World;
  /** By agent: the names that it gave to its children, and the file that it read last. */
  readonly #children = new Map<string, string[]>();
  readonly #lastRead = new Map<string, string>();
  #replies = 0;
  #delegations = 0;
  #maps = 0;

  constructor(world: World) {
    this.#world = world;
  }

  reply(agent: string, tools: string[], isFirst: boolean): Reply {
    const { random, isCalm, hasMaps } = this.#world;
    const mostBusy = MAX_BUSY_REPLIES * (hasMaps ? 1.5 : 1);
    const number = ++this.#replies;
    const isBusy = tools.length > 0 && !isCalm && number <= mostBusy && (isFirst || random.chance(0.7));
    const calls = Array.from({ length: isBusy ? random.between(1, 3) : 0 }, (_, index) => {
      const id = `call_${number}_${index}`;
      return { id, ...this.#call(agent, id, tools) };
    });
    return { label: `<reply ${number}>`, calls };
  }

  #call(agent: string, id: string, tools: string[]): Call {
    const { random, hasMaps, history } = this.#world;
    const children = this.#children.get(agent) ?? [];
    const hasFuel = tools.includes("delegate_task") && this.#delegations < MAX_DELEGATIONS;
    const leads = children.length > 0 ? 1 : 0;
    const mayMap = hasMaps && tools.includes("map_task") && this.#maps < MAX_MAPS;
    const maps = history.flatMap((entry) =>
      hasMaps && entry.type === "call_ended" && entry.agent === agent && entry.tool === "map_task" && entry.ok
        ? (/\bm\d+/.exec(entry.text) ?? [])
        : [],
    );
    const kind = random.weighted({
      delegate: hasFuel ? (this.#delegations < 2 ? 60 : 8) : 0,
      resume: hasFuel ? leads : 0,
      map: mayMap ? 25 : 0,
      "stop a map": maps.length,
      wait: 2 * leads + 2 * maps.length,
      stop: leads,
      steer: leads,
      read: 5,
      replace: 6,
      append: 3,
      deploy: 2,
      finding: 1,
      ask: 1,
    });
    switch (kind) {
      case "delegate":
        return { tool: "delegate_task", input: this.#delegation(agent, children) };
      case "resume":
        this.#delegations += 1;
        return { tool: "delegate_task", input: { task: "Do more.", resume: random.pick(children) } };
      case "map":
        return { tool: "map_task", input: this.#map() };
      case "stop a map":
        return { tool: "stop_agent", input: { id: random.pick(maps) } };
      case "wait":
        return { tool: "wait_agents", input: random.chance(0.3) ? { timeout_seconds: 2 } : {} };
      case "stop":
        return { tool: "stop_agent", input: { id: random.pick(children) } };
      case "steer":
        return { tool: "send_message", input: { to: random.pick(children), text: `<steer ${id}>` } };
      case "read":
        this.#lastRead.set(agent, random.pick(CONTESTED));
        return { tool: "read_file", input: { path: this.#lastRead.get(agent) } };
      case "replace":
        return { tool: "create_file", input: { path: this.#lastRead.get(agent) ?? CONTESTED[0], content: `<${id}>` } };
      case "append":
        return {
          tool: "edit_file",
          input: { path: LOG.path, old_text: LOG.lastLine, new_text: `<${id}>\n${LOG.lastLine}` },
        };
      case "deploy":
        return { tool: "deploy", input: { call: id } };
      case "finding":
        return { tool: "send_message", input: { to: "parent", text: `<finding ${id}>` } };
      case "ask":
        return { tool: "ask_user", input: { question: "Well?" } };
    }
  }

  #map(): Call["input"] {
    const { task, items, paths, output, maxSteps, maxTokens } = makeList(this.#world, "model");
    this.#maps += 1;
    return { task, items, paths, output, max_steps: maxSteps, max_tokens: maxTokens };
  }

  #delegation(agent: string, siblings: string[]): Call["input"] {
    const { random } = this.#world;
    const name = `worker${++this.#delegations}`;
    this.#children.set(agent, [...siblings, name]);
    return {
      name,
      task: `@@${name} Do your part.`,
      description: "A part",
      background: random.chance(0.6),
      after: siblings.length > 0 && random.chance(0.25) ? [random.pick(siblings)] : undefined,
      paths: random.chance(0.35) ? random.pick(SCOPES) : undefined,
      max_steps: random.chance(0.2) ? random.between(1, 3) : undefined,
      max_tokens: random.chance(0.2) ? random.between(3000, 20_000) : undefined,
    };
  }
}
