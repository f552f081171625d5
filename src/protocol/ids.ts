import { oneLine } from "../text/index.ts";
import { refusal } from "./errors.ts";
import { type Agent, type FleetState, subagentsOf } from "./state/fleet.ts";
import { labelOf } from "./state/report.ts";

const SHORTEST_PREFIX = 4;
const RESERVED_NAMES = /^(main|parent|all|user|current|[aj]\d+)$/i;

export const nextRef = (state: FleetState): string => `a${state.subagentIds.length + 1}`;

/** The one item whose id starts with `prefix`. */
export function findByPrefix<Item extends { id: string }>(
  items: readonly Item[],
  prefix: string,
  describe: (item: Item) => string,
): Item | undefined {
  const exact = items.find(({ id }) => id === prefix.toLowerCase());
  if (exact) return exact;
  const matches = items.filter(({ id }) => id.startsWith(prefix.toLowerCase()));
  if (matches.length > 0 && prefix.length < SHORTEST_PREFIX) {
    throw refusal(`"${prefix}" is too short: give at least ${SHORTEST_PREFIX} characters of the id.`);
  }
  if (matches.length > 1) {
    const list = matches.map((item) => `${item.id} ${describe(item)}`).join("; ");
    throw refusal(`"${prefix}" is ambiguous. It matches: ${list}.`);
  }
  return matches[0];
}

/** `word` is a ref or a name, in lower case. */
function agentCalled({ agents, names, subagentIds }: FleetState, word: string): Agent | undefined {
  const id = Object.hasOwn(names, word) ? names[word] : subagentIds[Number(/^a([1-9]\d*)$/.exec(word)?.[1]) - 1];
  return id === undefined ? undefined : agents[id];
}

/** Finds a sub-agent by ref, name, UUID or UUID prefix. */
export function findAgent(state: FleetState, handle: string): Agent {
  const wanted = handle.trim().toLowerCase();
  const named = agentCalled(state, wanted);
  if (named) return named;
  const agents = subagentsOf(state);
  // Some UUIDs start like a ref, and a mistyped ref must not land on one of them.
  const found = /^a\d{1,2}$/.test(wanted) ? undefined : findByPrefix(agents, wanted, (agent) => labelOf(agent));
  if (found) return found;
  const known = agents.slice(-20).map(({ ref, name }) => (name ? `${ref} (${name})` : ref));
  const hint = known.length > 0 ? `Known: ${known.join(", ")}.` : "This session has none yet.";
  throw refusal(`No sub-agent is called "${oneLine(handle, 60)}". ${hint}`);
}

export function checkName(state: FleetState, name: string): void {
  if (!/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(name) || RESERVED_NAMES.test(name)) {
    throw refusal(
      `"${oneLine(name, 64)}" cannot be a name. Use one word, such as "api-docs", and not a ref, main, parent, user, current or all.`,
    );
  }
  const owner = agentCalled(state, name.toLowerCase());
  if (owner) throw refusal(`The name "${name}" belongs to ${labelOf(owner)}. Pick another, or resume that agent.`);
}
