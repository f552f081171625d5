// Renders a map: its progress, its pause, its ending and its items. No item gets a message of its own.

import { basename } from "node:path";
import {
  describeCounts,
  describeItem,
  describeOutcome,
  describeSpend,
  formatCost,
  mapReasonOf,
  outputOf,
  progressBar,
  shortWorker,
  workerOfRow,
} from "../../display/index.ts";
import {
  type Agent,
  type Command,
  type FleetState,
  failuresOf,
  finishedOf,
  type ItemFilter,
  isLive,
  mapOf,
  pendingOf,
  type Reply,
  type Run,
  runOf,
} from "../../protocol/index.ts";
import { counted, formatCount, formatDuration, oneLine } from "../../text/index.ts";
import { STATUS_ICONS } from "./icons.ts";
import { bold, plain, type Span } from "./markup/spans.ts";
import { headlineOf, renderText } from "./render.ts";
import type { Button, Outgoing } from "./store.ts";

const BAR_WIDTH = 12;
const MAX_ITEMS = 15;
const TABLE = /\.(csv|tsv)$/i;

export function mapProgress(state: FleetState, agent: Agent): Span[] {
  const [map, run] = [mapOf(agent), runOf(agent)];
  const reason = isLive(agent) && mapReasonOf(agent);
  return [
    ...headlineOf(state, agent, run),
    plain(`\n${progressBar(agent, BAR_WIDTH)} ${formatCount(finishedOf(map))}/${formatCount(map.spec.total)}`),
    plain(`\n${describeCounts(agent, state)}${reason ? `\n${oneLine(reason, 200)}` : ""}\n`),
    { text: isLive(agent) ? describeSpend(agent) : formatCost(agent.usage), tags: ["i"] },
  ];
}

/** Of a map that has paused itself. */
export function renderMapPause(state: FleetState, agent: Agent): Outgoing[] {
  const run = runOf(agent);
  const spans = [
    ...headlineOf(state, agent, run),
    plain(`\n${oneLine(run.reason ?? "", 600)}\n${describeCounts(agent)}`),
  ];
  const buttons = [[readButton(agent)], [commandButton(agent, "Retry", "retry"), commandButton(agent, "Stop", "stop")]];
  return renderText(spans, { session: state.sessionId, buttons });
}

export function renderMapEnding(state: FleetState, agent: Agent, run: Run): Outgoing[] {
  const map = mapOf(agent);
  const { status, reason, activeMs, filesBelow } = run;
  const start = [...headlineOf(state, agent, run), plain(reason ? `\n${oneLine(reason, 600)}` : "")];
  // The counts are those of the map's latest run, so an earlier run is shown without them.
  if (run !== runOf(agent)) return renderText(start, { session: state.sessionId, isSilent: true });
  const output = outputOf(state, agent);
  const stats = [
    formatDuration(activeMs),
    formatCost(agent.usage),
    filesBelow.length > 0 && `${counted(filesBelow.length, "file")} changed`,
  ];
  const spans = [
    ...start,
    plain(`\n${describeCounts(agent)}\n${output ? `Rows: ${output}\n` : ""}`),
    { text: stats.filter(Boolean).join(" · "), tags: ["i"] },
  ];
  const buttons = [
    readButton(agent),
    ...(failuresOf(map) > 0 ? [commandButton(agent, "Retry", "retry")] : []),
    ...(pendingOf(map) > 0 ? [commandButton(agent, "Resume", "resume")] : []),
  ];
  // Only a map that came to its end by itself has written its rows by now.
  const path = status === "completed" || status === "incomplete" ? map.output?.path : undefined;
  const table: Outgoing[] = path && TABLE.test(path) ? [{ file: { name: basename(path), path } }] : [];
  return [...renderText(spans, { session: state.sessionId, buttons: [buttons] }), ...table];
}

/** The first few, as a list that a phone can show. */
export async function renderItems(
  request: (command: Command) => Promise<Reply>,
  state: FleetState,
  agent: Agent,
  filter?: ItemFilter,
): Promise<Outgoing[]> {
  const { rows = [] } = await request({ type: "rows", map: agent.id, from: 0, limit: MAX_ITEMS + 1, filter });
  const items = rows
    .slice(0, MAX_ITEMS)
    .flatMap((row) => [
      bold(`\n${STATUS_ICONS[row.status === "pending" ? "queued" : row.status]} ${agent.ref}.${row.index}`),
      plain(
        ` ${[oneLine(describeItem(row.item), 50), shortWorker(workerOfRow(state, agent, row))].filter(Boolean).join(" · on ")}`,
      ),
      { text: row.status === "pending" ? "" : `\n${describeOutcome(row, 140) || row.status}`, tags: ["i"] },
    ]);
  const more = rows.length > MAX_ITEMS ? `These are the first ${MAX_ITEMS}. ` : "";
  // A tap on code copies it, where a tap on a command would send it without its argument.
  const last = rows[0]
    ? [
        plain(`\n\n${more}`),
        { text: `/agents view ${agent.ref}.${rows[0].index}`, tags: ["code"] },
        plain(" shows an item in full."),
      ]
    : [plain("\nNo item has that status.")];
  return renderText([...mapProgress(state, agent), plain("\n"), ...items, ...last], { isUrgent: true });
}

const readButton = (agent: Agent): Button => ({
  label: failuresOf(mapOf(agent)) > 0 ? "Show failures" : "Show items",
  action: { type: "read", agent: agent.id, run: runOf(agent).number },
});

const commandButton = ({ ref }: Agent, label: string, verb: string): Button => ({
  label,
  action: { type: "input", text: `/map ${verb} ${ref}` },
});
