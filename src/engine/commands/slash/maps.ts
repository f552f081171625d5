// Commands that show maps, and act on one.

import {
  describeCounts,
  describeItem,
  describeSpend,
  mapReasonOf,
  placeAfter,
  progressBar,
  shortWorker,
  workerOfRow,
} from "../../../display/index.ts";
import {
  type Agent,
  agentOf,
  FAILURES,
  type FleetState,
  failuresOf,
  findMap,
  finishedOf,
  ITEM_FILTERS,
  indexOfItem,
  isCutShort,
  isLive,
  labelOf,
  mapIdOf,
  mapOf,
  mapsOf,
  misuse,
  refusal,
  runOf,
} from "../../../protocol/index.ts";
import { counted, formatTable, oneLine } from "../../../text/index.ts";
import { keywordIn } from "../../../util/index.ts";
import { checkSteerable, mapResumptionEvents, pauseAgent, stopAgent } from "../../fleet/index.ts";
import { readRows, resumeMap } from "../../map/index.ts";
import type { CommandContext, Handlers } from "../context.ts";

const MAX_LISTED = 50;

export const mapCommands: Handlers<"map" | "map items" | "map pause" | "map resume" | "map stop" | "map retry"> = {
  map: ({ ledger }) =>
    mapsOf(ledger.state)
      .map((agent) => describeMap(ledger.state, agent))
      .join("\n\n") ||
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
        ...(runOf(map).remote ? [shortWorker(workerOfRow(ledger.state, map, row))] : []),
        oneLine(describeItem(row.item), 40),
        oneLine(row.reason ?? row.result ?? "", 120),
      ]);
    const more = rows.length > MAX_LISTED && `These are the first ${MAX_LISTED}.`;
    const text = [describeMap(ledger.state, map), formatTable(cells) || "No item has that status.", more]
      .filter(Boolean)
      .join("\n\n");
    return { text, view: map.id, filter };
  },

  "map pause": (services, ref) => pauseAgent(services, findMap(services.ledger.state, ref)),
  "map resume": (services, ref) => goOnWithMap(services, findMap(services.ledger.state, ref)),
  "map stop": (services, ref) => stopAgent(services, findMap(services.ledger.state, ref), "stopped by the user"),

  async "map retry"(services, ref) {
    const agent = findMap(services.ledger.state, ref);
    const failures = failuresOf(mapOf(agent));
    if (failures === 0) throw refusal(`No item of ${labelOf(agent)} has failed.`);
    await resumeMap(services, agent, { by: byOf(agent), retry: true, keepsLimit: true });
    return `${labelOf(agent)} runs ${counted(failures, "item")} again${restOf(agent)}.`;
  },
};

/** The rows of a program's map are no business of the main agent's. */
const byOf = (agent: Agent): "user" | "program" => (agent.runs[0]?.by === "program" ? "program" : "user");

function restOf(agent: Agent): string {
  const { limit, next } = mapOf(agent);
  return limit > next ? `, with ${counted(limit - next, "item")} still to start` : "";
}

export async function goOnWithMap(
  services: CommandContext,
  agent: Agent,
  { message, keepsLimit = isLive(agent) }: { message?: string; keepsLimit?: boolean } = {},
): Promise<string> {
  const map = mapOf(agent);
  if (message) checkSteerable(agent);
  if (isLive(agent) && mapResumptionEvents(services, agent, "user").length === 0)
    throw refusal(`${labelOf(agent)} is ${runOf(agent).status}, not paused.`);
  // One that was halted after its last item still has its result to give.
  if (!isLive(agent) && finishedOf(map) === map.spec.total && !isCutShort(map) && !runOf(agent).halted) {
    const retry = failuresOf(map) > 0 ? ` /map retry ${agent.ref} runs those again that did not complete.` : "";
    throw refusal(`Every item of ${labelOf(agent)} has finished.${retry}`);
  }
  await resumeMap(services, agent, { by: byOf(agent), keepsLimit });
  return `Resumed ${labelOf(agent)}${restOf(agent)}.`;
}

/** For an item that has ended. */
export async function retryItem(services: CommandContext, { id, ref }: Agent, message?: string): Promise<string> {
  const agent = agentOf(services.ledger.state, mapIdOf(id));
  const only = indexOfItem(id);
  const check = () => {
    const [row] = readRows(services.ledger, agent, { from: only, limit: 1 });
    if (row?.status === "completed") throw refusal(`${ref} has completed, and an item takes no further task.`);
    if (!FAILURES.some((status) => status === row?.status))
      throw refusal(`${ref} has not finished, and goes on with its map: /map resume ${agent.ref}`);
    if (mapOf(agent).retry?.left) throw refusal(`${agent.ref} is running its failures again. Wait for that to end.`);
    const { status } = runOf(agent);
    if (status === "paused" || (!isLive(agent) && isCutShort(mapOf(agent))))
      throw refusal(
        `${agent.ref} is ${status}, and its other items would go on too. For that, use /map retry ${agent.ref}.`,
      );
  };
  if (message) throw refusal(`${ref} takes no message. Without one, it runs again; while it runs, you can steer it.`);
  await resumeMap(services, agent, { by: byOf(agent), only, check });
  return `${ref} runs again${restOf(agent)}.`;
}

function describeMap(state: FleetState, agent: Agent): string {
  const run = runOf(agent);
  const { output } = mapOf(agent);
  const lines = [
    `${agent.ref} ${run.status}${placeAfter(state, agent)}: ${oneLine(run.description, 80)} (${agent.kind})`,
    `${progressBar(agent, 20)} ${describeCounts(agent, state)}`,
    describeSpend(agent),
    oneLine(mapReasonOf(agent) ?? "", 600),
    output && `Rows: ${oneLine(output.path, 1000)}`,
  ];
  return lines.filter(Boolean).join("\n  ");
}
