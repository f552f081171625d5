// A map in a few lines: its progress, and the cards of its start and its end.

import { type AgentRun, describeCounts, formatCost, isUnbegun, mapReasonOf, outputOf } from "../../../display/index.ts";
import {
  type Agent,
  type FleetState,
  failuresOf,
  finishedOf,
  mapOf,
  pendingOf,
  projectionOf,
  runOf,
  tokensOf,
} from "../../../protocol/index.ts";
import { counted, formatClock, formatCompact, formatCount, formatUsd, oneLine } from "../../../text/index.ts";
import { clip, widthOf, wrapHanging } from "../tty/lines.ts";
import { accent, attention, bad, bold, dim, statusStyle } from "../tty/style.ts";
import { endedHeading } from "./cards.ts";

const SHORTEST_BAR = 5;

/** Even one failure has a cell of its own. */
function drawBar(agent: Agent, width: number): string {
  const map = mapOf(agent);
  const cells = (count: number) => (count / map.spec.total) * width;
  const failed = failuresOf(map) > 0 ? Math.max(1, Math.floor(cells(failuresOf(map)))) : 0;
  const filled = Math.max(failed, Math.floor(cells(finishedOf(map))));
  return accent("█".repeat(filled - failed)) + bad("▓".repeat(failed)) + dim("░".repeat(width - filled));
}

/** As in `120/500 ✗ 2 failed`, where `failed` stands for every end but `completed`. */
function drawFinished(agent: Agent): string {
  const map = mapOf(agent);
  const failures = failuresOf(map) > 0 ? ` ${bad(bold(`✗ ${formatCount(failuresOf(map))} failed`))}` : "";
  return `${formatCount(finishedOf(map))}/${formatCount(map.spec.total)}${failures}`;
}

/** The fullest account that fits: bar, counts, cost, and the projected cost and time. */
export function drawMapFigures(agent: Agent, room: number): string {
  const unbegun = isUnbegun(agent) && `${drawFinished(agent)} ${dim(`· ${mapReasonOf(agent)}`)}`;
  if (unbegun && widthOf(unbegun) <= room) return unbegun;
  const { usage } = agent;
  const projection = projectionOf(agent);
  const soFar = usage.costUsd === null ? formatCompact(tokensOf(usage)) : formatUsd(usage.costUsd);
  const spend = projection ? `${soFar} of ~${formatCost(projection.usage)}` : formatCost(usage);
  const terse = spend.replace(" tokens", "");
  const isRunning = projection && runOf(agent).status === "running";
  const left = isRunning ? ` · ${formatClock(Math.max(1000, projection.leftMs))} left` : "";
  const account = (bar: number, text: string) =>
    `${bar > 0 ? `${drawBar(agent, bar)} ` : ""}${drawFinished(agent)} ${dim(`· ${text}`)}`;
  // The bar's length goes by the room alone, so that it does not jump as the figures grow.
  const bar = room >= 76 ? 20 : room >= 44 ? 10 : SHORTEST_BAR;
  const accounts = [
    ...[spend + left, terse + left, terse].map((text) => account(bar, text)),
    ...[terse, soFar].flatMap((text) => [account(SHORTEST_BAR, text), account(0, text)]),
  ];
  return accounts.find((text) => widthOf(text) <= room) ?? drawFinished(agent);
}

export function drawMapStart({ agent, run }: AgentRun, width: number): string[] {
  const about = dim(
    `· map of ${counted(mapOf(agent).spec.total, "item")}${run.remote ? " on workers" : ""} · ${agent.kind} ·`,
  );
  const head = `${accent("○")} ${bold(agent.ref)} ${run.number > 1 ? "resumed" : "started"} ${about} ${oneLine(run.description)}`;
  const warning = run.number === 1 && run.warning;
  return [clip(head, width), ...(warning ? wrapHanging(`  ${attention("!")} `, oneLine(warning, 600), width) : [])];
}

export function drawMapEnd({ agent, run }: AgentRun, state: FleetState, width: number): string[] {
  const { ref } = agent;
  const map = mapOf(agent);
  const { status, filesBelow } = run;
  const { style } = statusStyle(status);
  const changed = filesBelow.length > 0 ? `, ${counted(filesBelow.length, "file")} changed` : "";
  const head = clip(endedHeading(state, { agent, run }, changed), width);
  const lines = (text: string) => (text ? wrapHanging("  ", text, width) : []);
  const reason = lines(style(oneLine(run.reason ?? "", 600)));
  // The counts are those of the map's latest run, so an earlier run is shown without them.
  if (run !== runOf(agent)) return [head, ...reason];
  const output = outputOf(state, agent);
  const ways = [
    `/map items ${ref}${failuresOf(map) > 0 ? " failures" : ""}`,
    failuresOf(map) > 0 && `/map retry ${ref}`,
    pendingOf(map) > 0 && `/map resume ${ref}`,
  ];
  const counts = describeCounts(agent).replace(/[\d,]*\d (failed|incomplete|stopped)/g, (count) => bad(bold(count)));
  return [
    head,
    ...(status === "incomplete" && pendingOf(map) === 0 ? [] : reason),
    ...lines(`${counts} · ${formatCost(agent.usage)}`),
    ...lines(output ? `${dim("Rows:")} ${output}` : ""),
    ...lines(dim(ways.filter(Boolean).join(" · "))),
  ];
}
