// Goes on with a map, on new terms if need be.

import {
  type Agent,
  failuresOf,
  isCutShort,
  type MapChange,
  type MapResumption,
  type MapState,
  mapOf,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import { checkPriced } from "../agents/index.ts";
import { limitsIn, mapResumptionEvents, type SessionServices } from "../fleet/index.ts";
import { checkOutput, claimOutput } from "./output.ts";

export interface Resumption extends MapResumption {
  by: "user" | "program";
  /** No more items are to start than were before. */
  keepsLimit?: boolean;
  /** The index of the one item to run again. */
  only?: number;
  /** Called at the last moment. It throws to refuse. */
  check?(): void;
}

/** With nothing left to run, the map only writes its rows again. */
export async function resumeMap(services: SessionServices, agent: Agent, resumption: Resumption): Promise<void> {
  const { ledger, workspaces, setup } = services;
  const { by, output, model, maxSteps, maxTokens } = resumption;
  const map = mapOf(agent);
  const wanted = output === undefined ? undefined : workspaces.pathsOf().resolve(output);
  const isNew = wanted && wanted.real !== map.output?.path;
  if (map.output && !isNew) await checkOutput(agent, map.output);
  ledger.throwIfClosed();
  resumption.check?.();
  // Its rows would pass for work that is no longer there.
  if (runOf(agent).isUndone)
    throw refusal(`The changes of ${agent.ref} were taken back, so it cannot go on. Start a new map.`);
  const chosen = model ? setup.models.get(model) : undefined;
  checkPriced(chosen ?? setup.models.inUse(runOf(agent).model), limitsIn(services).budget.usd);
  // A workflow's list and terms are fixed.
  const { first, retry, only } = resumption;
  if (
    agent.workflow &&
    [first, retry || undefined, only, model, maxSteps, maxTokens].some((term) => term !== undefined)
  )
    await services.starter.recall(agent);
  const start = mapResumptionEvents(services, agent, by);
  const terms = { model: chosen?.name, maxSteps, maxTokens, output: isNew ? claimOutput(wanted) : undefined };
  ledger.commit([...start, { type: "map_changed", agent: agent.id, ...workOf(map, resumption), ...terms }]);
}

function workOf(map: MapState, { first, retry, only, keepsLimit }: Resumption): Pick<MapChange, "limit" | "retry"> {
  if (only !== undefined) return { retry: { count: 1, from: only } };
  const count = Math.min(retry ? failuresOf(map) : (map.retry?.left ?? 0), first ?? Infinity);
  const again = retry || map.retry?.left ? { count, from: retry ? 0 : (map.retry?.from ?? 0) } : undefined;
  if (first) return { retry: again, limit: Math.min(map.spec.total, map.next + first - count) };
  // A crash or a pause must not turn a few items into the whole list.
  return { retry: retry ? again : undefined, limit: keepsLimit || isCutShort(map) ? undefined : map.spec.total };
}
