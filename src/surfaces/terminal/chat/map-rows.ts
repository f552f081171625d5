// Draws the table of a map: how the map stands, the filters, and a row for each item in sight.

import {
  activityOf,
  describeItem,
  describeOutcome,
  formatCost,
  outputOf,
  placeAfter,
  shortWorker,
  workerOfRow,
} from "../../../display/index.ts";
import {
  type Agent,
  type FleetState,
  type ItemFilter,
  isLive,
  itemIdOf,
  type MapRow,
  mapOf,
  reasonOf,
  runOf,
  tokensOf,
  type View,
} from "../../../protocol/index.ts";
import { formatCount, oneLine } from "../../../text/index.ts";
import { drawMapFigures } from "../page/maps.ts";
import { clip, clipStart, pad, spread, widthOf, wrapHanging } from "../tty/lines.ts";
import { accent, attention, bad, bold, dim, plain, statusStyle } from "../tty/style.ts";
import { countOf } from "./row-window.ts";

const MAX_REASON_LINES = 3;
/** The narrowest screen that has room for each. */
const MIN_WIDTHS = { state: 70, worker: 76, cost: 100 };

interface Tabs {
  tabs: readonly (ItemFilter | undefined)[];
  filter?: ItemFilter;
}

export function drawMapHead(state: FleetState, agent: Agent, tabs: Tabs, width: number): string[] {
  const run = runOf(agent);
  const { style } = statusStyle(run.status);
  const about = `${oneLine(run.description)} ${dim(`· ${agent.kind} on ${oneLine(run.model)}`)}`;
  const reason = oneLine(reasonOf(run) ?? "", 600);
  const output = outputOf(state, agent);
  return [
    spread(
      `${accent(bold(agent.ref))} ${style(run.status + placeAfter(state, agent))} ${about}`,
      dim("Esc back"),
      width,
    ),
    clip(drawMapFigures(agent, width), width),
    ...(reason ? wrapHanging("", reason, width).slice(0, MAX_REASON_LINES).map(style) : []),
    ...(output ? [dim(`Rows: ${clipStart(output, width - 6)}`)] : []),
    drawTabs(agent, tabs, width),
    dim("─".repeat(width)),
  ];
}

/** The chosen one has brackets, so that it is not told by colour alone. A narrow screen has only that one. */
function drawTabs(agent: Agent, { tabs, filter }: Tabs, width: number): string {
  const drawn = tabs.map((tab) => {
    const count = countOf(mapOf(agent), tab);
    const label = `${tab ?? "all"} ${formatCount(count)}`;
    const style = tab === "failures" && count > 0 ? bad : tab === filter ? accent : dim;
    return tab === filter ? bold(style(`[${label}]`)) : style(` ${label} `);
  });
  const line = [" ", ""].map((gap) => drawn.join(gap)).find((each) => widthOf(each) <= width);
  return line ?? clip(drawn[tabs.indexOf(filter)] ?? "", width);
}

export function drawItemRows(
  view: View,
  agent: Agent,
  rows: readonly MapRow[],
  selected: MapRow | undefined,
  width: number,
): string[] {
  const cells = rows.map((row) => cellsOf(view, agent, row));
  const widest = (name: "item" | "worker" | "cost") => Math.max(0, ...cells.map((each) => widthOf(each[name])));
  const refWidth = `${agent.ref}.${mapOf(agent).spec.total - 1}`.length;
  const [itemWidth, costWidth] = [widest("item"), width >= MIN_WIDTHS.cost ? Math.max(10, widest("cost")) : 0];
  const workerWidth = width >= MIN_WIDTHS.worker ? widest("worker") : 0;
  return cells.map(({ sign, state, ref, worker, item, outcome, cost }, index) => {
    const isSelected = rows[index] === selected;
    const start = [
      isSelected ? accent("❯") : " ",
      sign,
      ...(width >= MIN_WIDTHS.state ? [state] : []),
      bold(pad(ref, refWidth)),
      ...(workerWidth > 0 ? [dim(pad(worker, workerWidth))] : []),
    ].join(" ");
    const label = pad(item, Math.min(itemWidth, Math.ceil((width - widthOf(start) - costWidth) * 0.5)));
    const line = `${start} ${isSelected ? accent(bold(label)) : label}  ${outcome}`;
    return spread(line, costWidth > 0 ? dim(cost.padStart(costWidth)) : "", width);
  });
}

function cellsOf(view: View, map: Agent, row: MapRow) {
  // An item at work is in the session's own view, which is fresher than its row.
  const agent = view.state.agents[itemIdOf(map.id, row.index)];
  const live = agent && isLive(agent) ? agent : undefined;
  const status = live ? runOf(live).status : row.status;
  const { sign, style } = statusStyle(status === "pending" ? "queued" : status);
  const needsUser = live && runOf(live).waiting?.on === "answer";
  const outcomeStyle = needsUser ? attention : live || status === "completed" ? dim : style;
  const { usage } = live ?? row;
  return {
    sign: style(needsUser ? "?" : sign),
    state: style(status.padEnd("incomplete".length)),
    ref: `${map.ref}.${row.index}`,
    worker: shortWorker(workerOfRow(view.state, map, row)),
    item: (status === "pending" ? dim : plain)(describeItem(row.item)),
    outcome: outcomeStyle(live ? activityOf(view, live) : describeOutcome(row, 200)),
    cost: tokensOf(usage) > 0 ? formatCost(usage) : "",
  };
}

/** What a row has no room for. */
export function drawSelected(row: MapRow | undefined, width: number): string[] {
  if (!row) return [];
  const { status } = row;
  const style = status === "failed" || status === "incomplete" ? statusStyle(status).style : plain;
  const [first = "", ...rest] = wrapHanging("", describeOutcome(row, width * 3) || describeItem(row.item), width - 2);
  return [first, clip(rest.join(" "), width - 2)].map((line) => `  ${style(line)}`);
}
