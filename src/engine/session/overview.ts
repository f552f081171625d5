import { mainOf, type Overview } from "../../protocol/index.ts";
import { promptTokens } from "../agent/index.ts";
import type { Rig } from "./rig.ts";

export function overviewOf(rig: Rig): Overview {
  const main = mainOf(rig.ledger.state);
  const kit = rig.kitFor(main);
  const context = rig.ledger.contextOf(main.id);
  const { maxConcurrent, budget } = rig.limits();
  return {
    model: kit.model.name,
    contextUsed: context.messages.length > 0 ? promptTokens(kit, context) / kit.model.contextWindow : 0,
    permissions: rig.permissions().mode,
    maxConcurrent,
    budget,
  };
}
