// Keeps what the items of a map have in common at the start of their requests, where a provider can cache it.
import { type Block, mapOfItem } from "../../protocol/index.ts";
import type { RunContext } from "./run-context.ts";

/** Less is not worth a breakpoint of its own. */
const LEAST_SHARED = 400;
const MOST_GIVEN_UP = 200;

/** The environment note comes first, unless it names an item's own check, paths or worktree. */
export function withNote({ state, agent, context }: RunContext, note: Block, inbox: Block[]): Block[] {
  const spec = agent.item && context.messages.length === 0 ? mapOfItem(state, agent).spec : undefined;
  return spec?.check || spec?.paths || spec?.isolated ? [...inbox, note] : [note, ...inbox];
}

/** How much of an item's first message is the same for all. It must not change between steps, or signed reasoning breaks. */
export function sharedLengthOf({ state, agent, context }: RunContext): number | undefined {
  const [[first], [task]] = [context.messages, context.pinned];
  if (!agent.item || first?.role !== "user" || !task) return undefined;
  const start = `\n\n${first.text}`.indexOf(`\n\n${task}`);
  const end = start + (mapOfItem(state, agent).spec.fixedLength ?? 0);
  if (start < 0 || end < LEAST_SHARED) return undefined;
  // A provider may put a line break between two blocks, which must not fall inside a word or a path.
  const breaks = ["\n", " "].map((space) => first.text.lastIndexOf(space, end - 1) + 1);
  return breaks.find((at) => at > end - MOST_GIVEN_UP) ?? end;
}
