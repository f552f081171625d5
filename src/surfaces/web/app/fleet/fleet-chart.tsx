import "./chart.css";
import { ChartGantt } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeProgress } from "../../../../display/index.ts";
import {
  type Agent,
  type FleetState,
  mainOf,
  runOf,
  type Span,
  subagentsInChat,
  transcriptOf,
} from "../../../../protocol/index.ts";
import { capitalized, formatClock, formatDuration, oneLine } from "../../../../text/index.ts";
import { ProgressBar } from "../map/progress-bar.tsx";
import { useSession } from "../session/context.ts";
import { panelOf } from "../session/overlays.ts";
import { Empty } from "../ui/notices.tsx";
import { useNow } from "../ui/time.ts";
import { displayStatusOf } from "./display-status.ts";
import { FleetControls } from "./fleet-controls.tsx";
import { StatusIcon } from "./status-icon.tsx";
import { type TimeAxis, timeAxisOf } from "./time-axis.ts";

const STATUSES = ["queued", "running", "waiting", "paused"] as const;
const ROWS_A_PAGE = 100;
const TICK_MS = 500;

/** Every agent against time. */
export function FleetChart(): ReactNode {
  const { state, view, isActive } = useSession("fleet");
  const [most, setMost] = useState(ROWS_A_PAGE);
  const subagents = subagentsInChat(state);
  const lanes = inTreeOrder(state, subagents.slice(-most));
  const spansOf = ({ id }: Agent) => transcriptOf(view.transcripts, id).spans;
  const now = useNow(isActive && lanes.some(({ agent }) => spansOf(agent).at(-1)?.isOpen), TICK_MS);
  const upToNow = (span: Span) => (span.isOpen && isActive ? { ...span, to: Math.max(span.to, now) } : span);
  const rows = lanes.map((lane) => ({ ...lane, spans: spansOf(lane.agent).map(upToNow) }));
  const axis = timeAxisOf(rows.flatMap(({ spans }) => spans));

  if (subagents.length === 0)
    return (
      <Empty icon={ChartGantt} title="No sub-agents yet">
        <p>
          Each one is drawn here against time. Ask for work that splits into parts, or start one with{" "}
          <code>/bg: task</code>.
        </p>
      </Empty>
    );
  return (
    <div className="stack">
      <FleetControls />
      <div className="chart">
        <div className="lane ticks" aria-hidden>
          <span />
          <span className="track">
            {axis.ticks.map((tick) => (
              <span key={tick} style={{ left: percent(tick, axis) }}>
                {tick % 60_000 === 0 && tick > 0 ? formatDuration(tick) : formatClock(tick)}
              </span>
            ))}
          </span>
        </div>
        <ul aria-label="Agents against time">
          {rows.map((row) => (
            <Lane key={row.agent.id} {...row} axis={axis} />
          ))}
        </ul>
      </div>
      {subagents.length > most && (
        <button type="button" className="button earlier" onClick={() => setMost(most + ROWS_A_PAGE)}>
          Show earlier agents
        </button>
      )}
      <div className="row legend">
        {STATUSES.map((status) => (
          <span key={status}>
            <i className={`span ${status}`} /> {capitalized(status)}
          </span>
        ))}
        <span>Idle time is left out.</span>
      </div>
    </div>
  );
}

const percent = (ms: number, { lengthMs }: TimeAxis): string => `${((100 * ms) / lengthMs).toFixed(1)}%`;

/** The main agent, and each sub-agent under its parent. */
function inTreeOrder(state: FleetState, subagents: Agent[]): { agent: Agent; depth: number }[] {
  const shown = new Set<string | null>(subagents.map(({ id }) => id));
  const parentOf = (agent: Agent) => (shown.has(runOf(agent).parent) ? runOf(agent).parent : state.mainId);
  const children = Map.groupBy(subagents, parentOf);
  const branch = (agent: Agent, depth: number): { agent: Agent; depth: number }[] => [
    { agent, depth },
    ...(children.get(agent.id) ?? []).flatMap((child) => branch(child, depth + 1)),
  ];
  return branch(mainOf(state), 0).filter(({ agent }) => agent.runs.length > 0);
}

function Lane({
  agent,
  depth,
  spans,
  axis,
}: {
  agent: Agent;
  depth: number;
  spans: Span[];
  axis: TimeAxis;
}): ReactNode {
  const session = useSession();
  const displayStatus = displayStatusOf(session, agent);
  const label = depth === 0 ? "Main agent" : oneLine(runOf(agent).description);
  const times = STATUSES.flatMap((status) => {
    const ms = spans.reduce((sum, span) => sum + (span.status === status ? span.to - span.from : 0), 0);
    return ms > 0 ? `${status} ${formatDuration(ms)}` : [];
  }).join(", ");
  return (
    <li>
      <button
        type="button"
        className="lane"
        title={`${label}: ${displayStatus}`}
        data-status={displayStatus}
        onClick={() => panelOf(session).set(depth === 0 ? null : { agent: agent.id })}
      >
        <span className="lane-name" style={{ paddingLeft: Math.max(0, depth - 1) * 14 }}>
          <StatusIcon status={displayStatus} />
          {depth > 0 && <span className="ref">{agent.ref}</span>}
          <span className="clip">{label}</span>
        </span>
        <span className="track" role="img" aria-label={`${capitalized(displayStatus)}. So far: ${times}`} title={times}>
          {spans.map(({ status, from, to }, index) => (
            <i
              key={index}
              className={`span ${status}`}
              style={{
                left: percent(axis.positionOf(from), axis),
                width: percent(axis.positionOf(to) - axis.positionOf(from), axis),
              }}
            />
          ))}
        </span>
        {agent.map && (
          <span className="lane-progress">
            <ProgressBar agent={agent} />
            {describeProgress(agent)}
          </span>
        )}
      </button>
    </li>
  );
}
