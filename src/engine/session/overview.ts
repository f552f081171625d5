// What a status line shows of a session's settings.
import type { ChatMode, FleetState, Overview } from "../../protocol/index.ts";
import type { SessionSetup } from "../fleet/index.ts";
import { budgetOf, concurrencyOf } from "../settings/index.ts";

export function overviewOf({ configuration, request }: SessionSetup, { choices }: FleetState, model: string): Overview {
  const inMode = (mode?: ChatMode | null) =>
    concurrencyOf(configuration, { ...choices, mode }, request.autoConcurrency).value;
  return {
    model,
    permissions: choices.permissions ?? configuration.settings.permissions.mode,
    maxConcurrent: inMode(choices.mode),
    maxConcurrentByMode: { standard: inMode("standard"), fast: inMode("fast"), max: inMode("max"), off: inMode(null) },
    budget: budgetOf(configuration, choices),
  };
}
