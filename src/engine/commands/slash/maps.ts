// Commands that show maps, and act on one.

import { describeCounts, describeItem, describeSpend, progressBar } from "../../../display/index.ts";
import {
  type Agent,
  failuresOf,
  findMap,
  ITEM_FILTERS,
  labelOf,
  mapOf,
  mapsOf,
  misuse,
  reasonOf,
  refusal,
  runOf,
} from "../../../protocol/index.ts";
import { counted, formatCount, formatTable, oneLine } from "../../../text/index.ts";
import { keywordIn } from "../../../util/index.ts";
import { hasItemsLeft, pauseAgent, resumeAgent, stopAgent } from "../../fleet/index.ts";
import { readRows, resumeMap } from "../../map/index.ts";
import type { Handlers } from "../context.ts";

const MAX_LISTED = 50;

export const mapCommands: Handlers<"map" | "map items" | "map pause" | "map resume" | "map stop" | "map retry"> = {
  map: ({ ledger }) =>
    mapsOf(ledger.state).map(describeMap).join("\n\n") ||
    "This session has no map. Ask for a task to be done for each of many files or rows, or run flotilla map.",

  "map items"({ ledger }, ref, status?: string) {
    const map = findMap(ledger.state, ref);
    const filter = keywordIn(ITEM_FILTERS, status ?? "");
    if (status && !filter) throw misuse(`The status is one of: ${ITEM_FILTERS.join(", ")}.`);
    const rows = readRows(ledger, map, { from: 0, limit: MAX_LISTED + 1, filter });
    const cells = rows
      .slice(0, MAX_LISTED)
      .map((row) => [
        `${map.ref}.${row.index}`,
        row.status,
        oneLine(describeItem(row.item), 40),
        oneLine(row.reason ?? row.result ?? "", 120),
      ]);
    const more = rows.length > MAX_LISTED && `These are the first ${MAX_LISTED}.`;
    const text = [describeMap(map), formatTable(cells) || "No item has that status.", more]
      .filter(Boolean)
      .join("\n\n");
    return { text, view: map.id, filter };
  },

  "map pause": (services, ref) => pauseAgent(services, findMap(services.ledger.state, ref)),
  "map resume": (services, ref) => resumeAgent(services, findMap(services.ledger.state, ref)),
  "map stop": (services, ref) => stopAgent(services, findMap(services.ledger.state, ref), "stopped by the user"),

  async "map retry"(services, ref) {
    const agent = findMap(services.ledger.state, ref);
    const failures = failuresOf(mapOf(agent));
    if (failures === 0 && !hasItemsLeft(mapOf(agent))) throw refusal(`Every item of ${labelOf(agent)} has completed.`);
    await resumeMap(services, agent, { retry: true });
    const { limit, next } = mapOf(agent);
    const rest = limit > next ? `, and then ${formatCount(limit - next)} that have not run` : "";
    return `${labelOf(agent)} runs ${counted(failures, "item")} again${rest}.`;
  },
};

function describeMap(agent: Agent): string {
  const run = runOf(agent);
  const { output } = mapOf(agent);
  const lines = [
    `${agent.ref} ${run.status}: ${oneLine(run.description, 80)} (${agent.kind})`,
    `${progressBar(agent, 20)} ${describeCounts(agent)}`,
    describeSpend(agent),
    oneLine(reasonOf(run) ?? "", 600),
    output && `Rows: ${oneLine(output.path, 1000)}`,
  ];
  return lines.filter(Boolean).join("\n  ");
}
