// The rows of the fleet list, in columns that are dropped as the screen narrows.

import { activityOf, liveTokens, placeAfter, shortWorker, workerOf } from "../../../display/index.ts";
import { type Agent, activeMsOf, isLive, runOf, transcriptOf, type View } from "../../../protocol/index.ts";
import { formatClock, formatCompact, oneLine } from "../../../text/index.ts";
import { drawMapFigures } from "../page/maps.ts";
import { pad, spread, widthOf } from "../tty/lines.ts";
import { accent, attention, bold, dim, plain, statusStyle } from "../tty/style.ts";

export interface Row {
  number: number;
  agent: Agent;
}

/** The narrowest screen that has room for each. */
const MIN_WIDTHS = { activity: 50, kind: 64, state: 76, unit: 100, kindAndWorker: 120 };
const SHARED = ["number", "state", "ref", "kind"];
const MIN_MAP_LABEL = 10;
/** A map's label gets more than its least only once the figures have this much. */
const MAP_FIGURES = 70;

export function drawRows(
  view: View,
  rows: readonly Row[],
  { selected, viewed }: { selected?: Row; viewed?: Row },
  width: number,
): string[] {
  const cells = rows.map((row) => cellsOf(view, row, width));
  // A map's row shares only the first columns with the others.
  const widest = (name: keyof (typeof cells)[number]) =>
    Math.max(
      ...cells.map((each, index) => (rows[index]?.agent.map && !SHARED.includes(name) ? 0 : widthOf(each[name]))),
    );
  const hasRoom = (name: keyof typeof MIN_WIDTHS) => width >= MIN_WIDTHS[name];
  return cells.map((each, index) => {
    const column = (name: keyof typeof each) => pad(each[name], widest(name));
    const startWith = (kind: string) =>
      [
        rows[index] === selected ? accent("❯") : rows[index] === viewed ? accent("•") : " ",
        each.number.padStart(widest("number")),
        each.sign,
        ...(hasRoom("state") ? [column("state")] : []),
        bold(column("ref")),
        ...(hasRoom("kind") ? [dim(kind)] : []),
      ].join(" ");
    const start = startWith(column("kind"));
    const marked = (label: string) => (rows[index] === selected ? accent(bold(label)) : label);
    const agent = rows[index]?.agent;
    if (agent?.map) {
      // On a narrow screen, the figures matter more than a label that lines up with the others.
      const lead = hasRoom("unit") ? start : startWith(each.kind);
      const room = width - widthOf(lead) - 3;
      const figures = drawMapFigures(
        agent,
        room - Math.min(widthOf(each.label), Math.max(MIN_MAP_LABEL, room - MAP_FIGURES)),
      );
      return spread(`${lead} ${marked(each.label)}`, ` ${figures}`, width);
    }
    const end = `${each.retries} ${dim(`${each.time.padStart(Math.max(3, widest("time")))} ${each.tokens.padStart(Math.max(5, widest("tokens")))}`)}`;
    const room = width - widthOf(start) - widthOf(end) - widest("retries") + widthOf(each.retries) - 2;
    const label = pad(each.label, hasRoom("activity") ? Math.min(widest("label"), Math.ceil(room * 0.55)) : room);
    const middle = marked(label) + (hasRoom("activity") ? `  ${each.activity}` : "");
    return spread(`${start} ${middle}`.trimEnd(), end.trimStart(), width);
  });
}

/** A remote agent's worker follows its kind, or on a narrower screen takes its place. */
function kindOf({ state }: View, agent: Agent, width: number): string {
  if (agent.map) return `map${placeAfter(state, agent)}`;
  const worker = workerOf(runOf(agent));
  if (!worker) return agent.kind;
  return `${width >= MIN_WIDTHS.kindAndWorker ? `${agent.kind} ` : ""}on ${shortWorker(worker)}`;
}

function cellsOf(view: View, { number, agent }: Row, width: number) {
  const run = runOf(agent);
  const { sign, style } = statusStyle(run.status);
  const { retries } = transcriptOf(view.transcripts, agent.id);
  const needsUser = run.waiting?.on === "answer";
  const nesting = "↳ ".repeat(Math.max(0, agent.depth - 1));
  return {
    number: String(number),
    sign: style(needsUser ? "?" : sign),
    state: style(run.pausing ? "pausing" : run.status),
    ref: agent.ref,
    kind: kindOf(view, agent, width),
    label: (isLive(agent) ? plain : dim)(nesting + oneLine(run.description)),
    activity: (needsUser ? attention : dim)(activityOf(view, agent)),
    retries: retries > 0 ? attention(`↻${retries}`) : "",
    time: formatClock(activeMsOf(run, Date.now())),
    tokens: formatCompact(liveTokens(view, agent)) + (width >= MIN_WIDTHS.unit ? " tokens" : ""),
  };
}
