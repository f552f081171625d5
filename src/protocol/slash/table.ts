// The one table of slash commands. Parsing and help come from it.

export interface SlashCommand {
  /** The words that select it. */
  name: string;
  /** Its arguments: `<required>` and `[optional]`. The last one takes the rest of the line. */
  takes?: string;
  does: string;
}

const TABLE = {
  agents: { does: "List the sub-agents, then the kinds of agent" },
  "agents stop": { takes: "<id|all>", does: "Stop an agent, or release the claim of one that is halted" },
  "agents pause": { takes: "<id|all>", does: "Pause an agent at the end of its step" },
  "agents resume": { takes: "<id|all> [message]", does: "Go on with a paused, stopped, failed or incomplete agent" },
  "agents steer": { takes: "<id> <text>", does: "Tell a working agent something" },
  "agents view": { takes: "<id>", does: "Open an agent's conversation" },
  "agents diff": { takes: "<id|main>", does: "Show the changes of one agent, or of the main agent's last turn" },
  "agents undo": { takes: "<id|main>", does: "Take those changes back, and leave those of others" },
  "agents config": { does: "Show the limits in force and where each comes from" },
  "agents set max": { takes: "<n>", does: "Set how many agents run at once" },
  map: { does: "List the maps with their progress" },
  "map items": { takes: "<ref> [status]", does: "List a map's items, or those that are running, pending or failures" },
  "map pause": { takes: "<ref>", does: "Start no more items, and pause those at work" },
  "map resume": { takes: "<ref>", does: "Go on with the items that have not finished" },
  "map stop": { takes: "<ref>", does: "Stop a map; its finished items stay" },
  "map retry": { takes: "<ref>", does: "Run again the items that did not complete" },
  "code plan": { does: "Make every agent read-only, and work toward a plan" },
  "code execute": { does: "Carry out the plan" },
  "code off": { does: "Leave programming mode" },
  "code toggle": { does: "Cycle through off, plan and execute" },
  "code status": { does: "Show the programming mode" },
  "code agent": { takes: "<task>", does: "Start a developer agent" },
  "bg:": { takes: "<task>", does: "Start a background sub-agent" },
  bg: { takes: "<command>", does: "Start a background shell job" },
  "bg current": { does: "Move the main agent's turn to the background" },
  "bg list": { does: "Show the task board" },
  "bg cancel": { takes: "<id>", does: "End a shell job, an agent or a background session" },
  halt: { does: "Stop the main turn and every sub-agent; claims stay" },
  stop: { does: "Halt, release the claims, end shell jobs and clear the board" },
  reset: { takes: "[confirm]", does: "Stop, and clear the conversation" },
  permissions: { takes: "[ask|auto|all]", does: "Show the rules, or switch the mode" },
  diff: { does: "Show all that this session's agents have changed" },
  rewind: { takes: "[n] [chat]", does: "Take back the last n turns: the conversation and the files, or only the chat" },
  fork: { does: "Go on in a copy of this conversation" },
  compact: { does: "Summarise the conversation now" },
  context: { does: "Show what fills the main agent's context" },
  copy: { does: "Copy the last answer" },
  init: { does: "Have the agent write an AGENTS.md for this project" },
  rename: { takes: "<title>", does: "Name this session" },
  new: { does: "Start another session" },
  clear: { does: "The same as /new" },
  resume: { takes: "[id]", does: "Go on with an earlier session" },
  model: { takes: "[provider/id]", does: "Show or switch the model" },
  mode: { takes: "[standard|fast|max|off]", does: "Show or switch the chat mode" },
  effort: { takes: "[low|medium|high|default]", does: "Show or set how hard the model thinks" },
  mcp: { does: "List the MCP servers with their tools" },
  budget: { takes: "[amount]", does: "Show or set the budget: 500k tokens, $5, off" },
  cost: { does: "Show tokens and cost, for each agent and in total" },
  teams: { takes: "[status|on|off]", does: "Show or switch whether a background session may open in a pane" },
  detach: { does: "Leave, with the work going on in the background" },
  help: { does: "Show this list" },
  quit: { does: "Leave; unfinished work goes on with flotilla -c" },
} as const;

export type SlashName = keyof typeof TABLE;

export const SLASH_COMMANDS: readonly (SlashCommand & { name: SlashName })[] = Object.entries(TABLE).map(
  ([name, entry]) => ({ name: name as SlashName, ...entry }),
);

/** A skill or a command file by such a name loses to the built-in command. */
export const isBuiltInName = (name: string): boolean =>
  name === "exit" || SLASH_COMMANDS.some((command) => command.name.replace(/ .*/, "") === name);

export const usageOf = ({ name, takes }: SlashCommand): string => `/${name}${takes ? ` ${takes}` : ""}`;
