// Folds the progress of workflows and their runs into the fleet's state.

import type { WorkerEvent } from "../workers.ts";
import { type Agent, agentOf, type FleetState } from "./fleet.ts";

export function foldWorkers(state: FleetState, agent: Agent, event: WorkerEvent): void {
  switch (event.type) {
    case "workflow_opened":
      agent.workflow = { ...event.workflow };
      agent.workflowCount = (agent.workflowCount ?? 0) + 1;
      state.workflowOwnerIds.push(agent.id);
      break;
    case "workflow_changed":
      Object.assign(agent.workflow ?? {}, event.change);
      break;
    case "workflow_closed":
      agent.workflow = undefined;
      state.workflowOwnerIds = state.workflowOwnerIds.filter((id) => id !== agent.id);
      break;
    case "remote_changed": {
      const { workflow } = agentOf(state, agent.item?.map ?? agent.id);
      agent.remote = event.remote ?? undefined;
      if (workflow && event.remote) workflow.next = Math.max(workflow.next, event.remote.position + 1);
      break;
    }
  }
}
