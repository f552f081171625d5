import { type Agent, type FleetState, liveSubagents } from "../../../../protocol/index.ts";

/** The live sub-agents as the page counts them. A map runs no model, so it counts only while it has no item at work. */
export const countedAgents = (state: FleetState): Agent[] =>
  liveSubagents(state).filter(({ map }) => !map?.activeIds.length);
