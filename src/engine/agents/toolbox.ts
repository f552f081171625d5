// A session's tools, and which of them an agent gets.

import type { Agent, Definition } from "../../protocol/index.ts";
import type { Tool } from "../loop/index.ts";
import { namesTool } from "../policy/index.ts";

export interface Toolbox {
  /** A definition may list fewer of these. */
  workspace: Tool[];
  /** Only for a kind that lists them. Each can do no more than the workspace tool that it is `like`. */
  special: { tool: Tool; like: string }[];
  /** An agent that may delegate gets the first, and with it those that act on its sub-agents. */
  delegateTask: Tool;
  fleet: Tool[];
  /** Each is unset where a program has a tool of that name. */
  mapTask?: Tool;
  useSkill?: Tool;
  /** Unset where no other process could do this session's work. */
  startSession?: Tool;
  sendMessage: Tool;
  askUser: Tool;
}

/** All that decides an agent's prompt and tools. */
export type AgentProfile = Pick<Agent, "depth" | "tools"> & { definition: Definition; isItem?: boolean };

const isWithout = ({ without = [] }: Definition, { name }: Tool): boolean => without.includes(name);

export const mayDelegate = ({ definition, depth, isItem }: AgentProfile, toolbox: Toolbox): boolean =>
  !isItem && !definition.bare && !(definition.leaf && depth > 0) && !isWithout(definition, toolbox.delegateTask);

export function toolsFor(
  profile: AgentProfile,
  toolbox: Toolbox,
  { delegates, hasSkills }: Record<"delegates" | "hasSkills", boolean>,
): Tool[] {
  const { definition, depth, isItem } = profile;
  if (definition.bare) return [];
  const { delegateTask, mapTask, fleet, startSession, sendMessage, askUser, useSkill } = toolbox;
  const unlessWithout = (tool?: Tool) => (tool && !isWithout(definition, tool) ? [tool] : []);
  return [
    ...workToolsOf(profile, toolbox),
    ...(hasSkills ? unlessWithout(useSkill) : []),
    ...(delegates ? [delegateTask, ...unlessWithout(mapTask), ...fleet] : []),
    ...(delegates && depth === 0 ? unlessWithout(startSession) : []),
    // The parent of a map hears of it once.
    ...(delegates || (depth > 0 && !isItem) ? [sendMessage] : []),
    ...unlessWithout(askUser),
  ];
}

/** Its tools for the work itself, as opposed to those for talking to others. */
export function workToolsOf(
  { definition, tools: inherited }: Omit<AgentProfile, "depth">,
  { workspace, special }: Toolbox,
): Tool[] {
  const { tools: listed, without = [] } = definition;
  const has = (list: readonly string[], tool: string) => list.some((name) => namesTool(name, tool));
  return [...workspace, ...(listed ? special.map(({ tool }) => tool) : [])].filter(
    ({ name }) => [listed, inherited].every((list) => !list || has(list, name)) && !has(without, name),
  );
}

/** The tools that a parent's sub-agents may have. Undefined stands for all. */
export function handedOnBy(parent: AgentProfile, toolbox: Toolbox): string[] | undefined {
  const own = workToolsOf(parent, toolbox).map(({ name }) => name);
  if (toolbox.workspace.every(({ name }) => own.includes(name))) return undefined;
  return [...new Set([...own, ...toolbox.special.flatMap(({ tool, like }) => (own.includes(like) ? tool.name : []))])];
}
