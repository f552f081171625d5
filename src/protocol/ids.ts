import { oneLine } from "../text/index.ts";
import { refusal } from "./errors.ts";
import { indexOfItem, itemIdOf, mapIdOf } from "./maps.ts";
import { type Agent, agentOf, type FleetState, subagentsOf } from "./state/fleet.ts";
import { mapsOf } from "./state/maps.ts";
import { labelOf } from "./state/report.ts";

const SHORTEST_PREFIX = 4;
const RESERVED_NAMES = /^(main|parent|all|user|current|[aj]\d+)$/i;

export const nextRef = (state: FleetState): string => `a${state.subagentIds.length - state.mapIds.length + 1}`;

/** An agent may have been given such a name. */
export function nextMapRef({ mapIds, names }: FleetState): string {
  let number = mapIds.length + 1;
  while (Object.hasOwn(names, `m${number}`)) number++;
  return `m${number}`;
}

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
function agentCalled({ agents, names }: FleetState, word: string): Agent | undefined {
  return Object.hasOwn(names, word) ? agents[names[word] ?? ""] : undefined;
}

/** `word` is a ref such as `m1.7`, or an id. Throws if it is an item that has not started. */
function itemCalled(state: FleetState, word: string): Agent | undefined {
  const [, ref = "", number] = /^(m\d+)\.(\d+)$/.exec(word) ?? [];
  const map = number ? agentCalled(state, ref) : mapsOf(state).find(({ id }) => id !== word && id === mapIdOf(word));
  if (!map?.map) return undefined;
  const index = number ? Number(number) : indexOfItem(word);
  const { next, spec } = map.map;
  if (index < next) return agentOf(state, itemIdOf(map.id, index));
  if (index < spec.total) throw refusal(`${map.ref}.${index} has not started.`);
  throw refusal(`The items of ${map.ref} are ${map.ref}.0 to ${map.ref}.${spec.total - 1}.`);
}

export function findMap(state: FleetState, handle: string): Agent {
  const maps = mapsOf(state);
  const found = maps.find(({ ref, id }) => [ref, id].includes(handle.trim().toLowerCase()));
  if (found) return found;
  const hint = maps.length > 0 ? `Known: ${maps.map(({ ref }) => ref).join(", ")}.` : "This session has none.";
  throw refusal(`No map is called "${oneLine(handle, 60)}". ${hint}`);
}

/** Finds a sub-agent, a map or an unfinished item by ref, name, UUID or UUID prefix. */
export function findAgent(state: FleetState, handle: string): Agent {
  const agent = findAgentOrItem(state, handle);
  if (!agent.item || state.agents[agent.id]) return agent;
  throw refusal(
    `${agent.ref} has ended. /agents view ${agent.ref} shows it, and if it did not complete, /agents resume ${agent.ref} runs it again.`,
  );
}

/** The same, but of a finished item it gives the stand-in, which has only its name. */
export function findAgentOrItem(state: FleetState, handle: string): Agent {
  const wanted = handle.trim().toLowerCase();
  const named = agentCalled(state, wanted) ?? itemCalled(state, wanted);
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
