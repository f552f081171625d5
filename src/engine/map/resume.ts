// Goes on with a map, on new terms if need be.

import { type Agent, limitOnResuming, type MapChange, type MapResumption, mapOf, runOf } from "../../protocol/index.ts";
import { checkPriced } from "../agents/index.ts";
import { limitsIn, mapResumptionEvents, type SessionServices } from "../fleet/index.ts";
import { checkOutput, claimOutput } from "./output.ts";

/** With nothing left to run, the map only writes its rows again. */
export async function resumeMap(services: SessionServices, agent: Agent, resumption: MapResumption): Promise<void> {
  const { ledger, workspaces, setup } = services;
  const { first, retry, output, model } = resumption;
  const map = mapOf(agent);
  const wanted = output === undefined ? undefined : workspaces.pathsOf().resolve(output);
  const isNew = wanted && wanted.real !== map.output?.path;
  if (map.output && !isNew) await checkOutput(agent, map.output);
  ledger.throwIfClosed();
  const chosen = model ? setup.models.get(model) : undefined;
  checkPriced(chosen ?? setup.models.inUse(runOf(agent).model), limitsIn(services).budget.usd);
  const change: MapChange = {
    limit: first ? Math.min(map.spec.total, map.next + first) : limitOnResuming(map),
    retry: retry || undefined,
    model: chosen?.name,
    output: isNew ? claimOutput(wanted) : undefined,
  };
  ledger.commit(mapResumptionEvents(services, agent, change));
}
