import { openWorld, type WorldOptions } from "./cli.ts";
import type { ModelRequest, Reply } from "./servers/index.ts";
import type { Responder } from "./servers/types.ts";
import { openTerminal, type Terminal, type TerminalOptions } from "./terminal.ts";
import { never } from "./wait.ts";
import { calling, delegating, names } from "./wired.ts";

export interface ChatOptions extends WorldOptions {
  /** The main agent's reply to a message that ends in the key. To all else it says "Noted." */
  on?: Record<string, Reply | Responder>;
  args?: string[];
  terminal?: TerminalOptions;
}

export const fleetOf = (count: number, stem = "w") => calling(...names(stem, count).map((name) => delegating(name)));

export const reactingTo =
  (on: ChatOptions["on"] = {}) =>
  (request: ModelRequest) => {
    const reply = Object.entries(on).find(([word]) => request.latest.trimEnd().endsWith(word))?.[1];
    return typeof reply === "function" ? reply(request) : (reply ?? { text: "Noted." });
  };

export async function openChat({ on, args, terminal: size, ...options }: ChatOptions = {}) {
  const world = await openWorld({
    ...options,
    scripts: { main: reactingTo(on), w: never, ...options.scripts },
    settings: { subagents: { maxConcurrent: 8 }, ...options.settings },
  });
  async function open(more = args) {
    const terminal = openTerminal(world, more, size);
    await terminal.shows("big ·");
    return terminal;
  }
  const { from, told } = world;
  return { ...(await open()), world, open, from, told };
}

/** The rows of the fleet list, each as its number and ref. */
export const rowsOn = ({ screen }: Pick<Terminal, "screen">) =>
  [...screen().matchAll(/^[ ❯•] +(\d+) \S (?:[a-z]+ +)?(a\d+) /gm)].map(([, number, ref]) => `${number} ${ref}`);

/** What the first line of the prompt box holds. */
export const typedOn = ({ screen }: Pick<Terminal, "screen">) => [...screen().matchAll(/^─.*\n› ?(.*)$/gm)].at(-1)?.[1];
