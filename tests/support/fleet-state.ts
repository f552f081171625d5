// Builds the fleet's state from events, for properties of the pure policies.
import { Scheduler } from "../../src/engine/policy/index.ts";
import {
  type Agent,
  agentOf,
  emptyFleet,
  foldFleet,
  type NewEvent,
  nextRef,
  type RunSpec,
} from "../../src/protocol/index.ts";

export function newFleet() {
  const state = emptyFleet();
  const scheduler = new Scheduler(state);
  function apply(event: NewEvent) {
    foldFleet(state, { ...event, seq: state.seq + 1, at: 0 });
    if ("agent" in event) scheduler.notice(event.agent);
  }

  function start(ref: string, parent: Agent | null, more: Partial<RunSpec> = {}): Agent {
    apply({ type: "agent_created", agent: ref, ref, kind: "general-purpose", depth: parent ? parent.depth + 1 : 0 });
    const spec = { by: "agent", description: "job", model: "m", background: false, maxSteps: 10, ...more } as const;
    apply({ type: "run_started", agent: ref, spec: { ...spec, parent: parent?.id ?? null } });
    return agentOf(state, ref);
  }

  const main = start("main", null);
  return {
    state,
    main,
    apply,
    scheduler,
    add: (spec: Partial<RunSpec> = {}, parent = main) => start(nextRef(state), parent, spec),
    run: ({ id }: Agent) => apply({ type: "status_changed", agent: id, status: "running" }),
    end: ({ id }: Agent, keepsClaim = false) =>
      apply({ type: "run_ended", agent: id, status: "stopped", reason: "stopped", result: null, keepsClaim }),
  };
}

/** Any number picks some item. */
export const pick = <Item>(items: readonly Item[], index: number): Item | undefined => items[index % items.length];
