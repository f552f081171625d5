// What goes to stderr: a line for each thing that happens.

import {
  awaitsWorker,
  describeCounts,
  describeEstimate,
  describeSpend,
  errorIn,
  formatUsage,
  placeOf,
  progressBar,
  workerName,
} from "../../display/index.ts";
import {
  type Agent,
  agentOf,
  type FleetState,
  mapIdOf,
  runOf,
  type SessionEvent,
  type SessionResult,
  type Waiting,
} from "../../protocol/index.ts";
import { counted, formatDuration, oneLine } from "../../text/index.ts";

const MAX_TROUBLES_TOLD = 10;

export const lineAbout = ({ ref }: Agent, text: string): string => `${ref.padEnd(4)} ${text}`;

/** Turns events into lines. A cool-down holds every agent, but is told once. `mapLineMs` is the time between a map's lines. */
export function progressReporter(mapLineMs = 5000): typeof progressLine {
  let coolDown = 0;
  /** The model that is out. */
  let awaited: string | undefined;
  const itemLine = itemReporter(mapLineMs);
  const workerLine = workerReporter();
  return (event, state) => {
    if (event.type === "session_reported") return workerLine(agentOf(state, event.agent), state);
    const waiting = event.type === "status_changed" ? event.waiting : undefined;
    if (event.type === "status_changed" && waiting?.isOutage) awaited = runOf(agentOf(state, event.agent)).model;
    if (
      (event.type === "replied" || event.type === "text_delta") &&
      runOf(agentOf(state, event.agent)).model === awaited
    ) {
      const line = `${awaited} is back`;
      awaited = undefined;
      return line;
    }
    if (waiting?.on === "model" && waiting.until) {
      if (Math.abs(waiting.until - coolDown) < 500) return undefined;
      coolDown = waiting.until;
    }
    const isOfItem = "agent" in event && agentOf(state, event.agent).item;
    return isOfItem && waiting?.on !== "model" ? itemLine(event, state) : progressLine(event, state);
  };
}

/** Tells which worker has taken an agent, and of a map each worker once. */
function workerReporter(): (agent: Agent, state: FleetState) => string | undefined {
  const told = new Map<string, string>();
  return (agent, state) => {
    const worker = workerName(runOf(agent).worker);
    const key = agent.item ? `${agent.item.map} ${worker}` : `${agent.id} ${agent.runs.length}`;
    const before = told.get(key);
    if (!worker || worker === before) return undefined;
    told.set(key, worker);
    const news = agent.item ? "has items on" : before ? "moved to" : "runs on";
    return lineAbout(agentOf(state, agent.item?.map ?? agent.id), `${news} the worker ${worker}`);
  };
}

/** Of a map's items, only the first few troubles are told, and now and then how far the map has come. */
function itemReporter(mapLineMs: number): typeof progressLine {
  const [told, counts] = [new Set<string>(), { failures: 0, toldAt: Date.now() }];
  return (event, state) => {
    if (event.type === "item_ended" && event.outcome.status !== "completed" && ++counts.failures <= MAX_TROUBLES_TOLD) {
      const { status, reason } = event.outcome;
      const more =
        counts.failures === MAX_TROUBLES_TOLD
          ? "\nFurther failures are only counted. The rows have their reasons."
          : "";
      return `${agentOf(state, event.agent).ref} ${status}: ${oneLine(reason ?? "", 400)}${more}`;
    }
    if (event.type === "item_ended" && Date.now() - counts.toldAt >= mapLineMs) {
      counts.toldAt = Date.now();
      return mapLines(agentOf(state, mapIdOf(event.agent)), state).join("\n");
    }
    const trouble = event.type === "call_ended" ? errorIn(event) : event.type === "retrying" ? event.reason : undefined;
    // A denial or a failing server would otherwise be told once for every item.
    const kind = trouble?.slice(0, 30);
    if (!kind || told.size >= MAX_TROUBLES_TOLD || told.has(kind)) return undefined;
    told.add(kind);
    return progressLine(event, state);
  };
}

export const mapLines = (map: Agent, state: FleetState): string[] => [
  lineAbout(map, `${progressBar(map, 20)} ${describeCounts(map, state)}`),
  `     ${[placeOf(state, map), describeSpend(map)].filter(Boolean).join(" · ")}`,
];

function progressLine(event: SessionEvent, state: FleetState): string | undefined {
  if (event.type === "warning") return `warning: ${event.text}`;
  const id = event.type === "question_asked" ? event.question.agent : "agent" in event ? event.agent : undefined;
  const agent = id === undefined ? undefined : agentOf(state, id);
  const description = agent && describeEvent(event, agent, agent.id === state.mainId);
  return description && lineAbout(agent, description);
}

function describeEvent(event: SessionEvent, agent: Agent, isMain: boolean): string | undefined {
  switch (event.type) {
    case "run_started": {
      const { description, model } = event.spec;
      if (agent.map && agent.runs.length === 1)
        return `started: ${counted(agent.map.spec.total, "item")} for ${agent.kind} on ${model}\n     ${describeEstimate(agent)}`;
      return isMain
        ? undefined
        : `${agent.runs.length > 1 ? "resumed" : "started"}: ${description} (${agent.kind} on ${model})`;
    }
    case "status_changed":
      // One that has had a worker also waits for a moment whenever its session is reopened.
      if (!agent.item && awaitsWorker(runOf(agent)) && !runOf(agent).worker) return "waiting for a worker";
      return event.status === "paused"
        ? `paused${event.reason ? `: ${event.reason}` : ""}`
        : event.waiting && describeWaiting(event.waiting, event.at);
    case "call_started":
      return `${event.tool} ${event.label}`.trimEnd();
    case "call_ended": {
      // Other failed calls, such as a command that exits 1, are the agent's daily business.
      const error = errorIn(event);
      return error && `${event.tool} failed: ${oneLine(error, 300)}`;
    }
    case "retrying":
      return `trying again: ${event.reason}`;
    case "compacted":
      return "compacted its conversation";
    case "question_asked":
      return `asks: ${oneLine(event.question.text)}`;
    case "run_ended": {
      const { activeMs, steps, usage } = runOf(agent);
      if (agent.map)
        return `${event.status} (${formatDuration(activeMs)}, ${formatUsage(usage)}): ${event.reason ?? describeCounts(agent)}`;
      const used = `${formatDuration(activeMs)}, ${counted(steps, "step")}, ${formatUsage(usage)}`;
      return isMain
        ? undefined
        : `${event.status} (${used}): ${event.reason ? oneLine(event.reason, 500) : oneLine(event.result ?? "", 80)}`;
    }
    default:
      return undefined;
  }
}

function describeWaiting({ on, text, until, isOutage }: Waiting, now: number): string | undefined {
  if (on === "agents" || (on === "model" && !until)) return undefined;
  if (!until) return `waiting for ${text}`;
  const time = formatDuration(Math.max(0, until - now));
  return `waiting for ${text}${isOutage ? `, for up to ${time}` : ` (${on === "model" ? "" : "up to "}${time})`}`;
}

/** What must not be missed: a main agent that did not answer, and sub-agents that did not complete. */
export function closingLines({ status, reason, agents, maps, usage }: SessionResult, brief: boolean): string[] {
  const failure = [
    ...(brief ? [] : maps).flatMap((map) =>
      map.status === "completed" ? [] : `The map ${map.ref} did not complete: ${oneLine(map.reason ?? "", 500)}`,
    ),
    ...(status === "completed" ? [] : [`flotilla: ${reason ?? status}`]),
  ];
  if (brief || agents.length === 0) return failure;
  const statuses = [...new Set(agents.map((agent) => agent.status))];
  const tally = statuses.map((each) => {
    const refs = agents.flatMap((agent) => (agent.status === each ? agent.ref : []));
    return `${refs.length} ${each}${each === "completed" ? "" : ` (${refs.join(", ")})`}`;
  });
  return [`Sub-agents: ${tally.join(", ")}. The session has used ${formatUsage(usage)}.`, ...failure];
}
