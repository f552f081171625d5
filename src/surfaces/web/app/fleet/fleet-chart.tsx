import "./chart.css";
import { ChartGantt } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeProgress, splitReason } from "../../../../display/index.ts";
import {
  type Agent,
  FAILURES,
  type FleetState,
  mainOf,
  type Run,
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
import { useSignal } from "../ui/signal.ts";
import { useNow } from "../ui/time.ts";
import { AT_WORK, describeCount, statusCountsOf, totalOf } from "./counted-agents.ts";
import { displayStatusOf, isFailure } from "./display-status.ts";
import { FleetControls } from "./fleet-controls.tsx";
import { fleetFilterOf, openFromFleet, passes, type StatusFilter } from "./fleet-filter.ts";
import { endOptions, StatusFilters } from "./status-filters.tsx";
import { StatusIcon, toneOf } from "./status-icon.tsx";
import { type TimeAxis, timeAxisOf } from "./time-axis.ts";

const STATUSES = ["queued", "running", "waiting", "paused"] as const;
const ROWS_A_PAGE = 100;
const TICK_MS = 500;

/** Every agent against time. */
export function FleetChart(): ReactNode {
  const session = useSession("fleet");
  const { state, view, isActive } = session;
  const filter = useSignal(fleetFilterOf(session));
  const [most, setMost] = useState(ROWS_A_PAGE);
  const subagents = subagentsInChat(state);
  const counts = statusCountsOf(session);
  const passing = new Set(counts.filter(({ status }) => passes(status, filter)).map(({ agent }) => agent));
  const listed = filter === "all" ? subagents : subagents.filter(({ id }) => passing.has(id));
  const lanes = inTreeOrder(state, listed.slice(-most)).filter(({ depth }) => depth > 0 || filter === "all");
  // A filter does not move the bars that it leaves.
  const timed = [...new Set([mainOf(state), ...subagents.slice(-most), ...listed.slice(-most)])];
  const spansOf = ({ id }: Agent) => transcriptOf(view.transcripts, id).spans;
  const now = useNow(isActive && timed.some((agent) => spansOf(agent).at(-1)?.isOpen), TICK_MS);
  const upToNow = (span: Span) => (span.isOpen && isActive ? { ...span, to: Math.max(span.to, now) } : span);
  const rows = lanes.map((lane) => ({ ...lane, spans: spansOf(lane.agent).map(upToNow) }));
  const axis = timeAxisOf(timed.flatMap(spansOf).map(upToNow));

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
      <StatusFilters<StatusFilter>
        label="Show agents by status"
        options={[
          { filter: "all", label: "All", isShown: true },
          ...endOptions((end) => totalOf(counts, end)),
          ...[...AT_WORK, "unfinished" as const].map((status) => ({
            filter: status,
            label: describeCount(totalOf(counts, status), status),
            isShown: totalOf(counts, status) > 0,
            tone: toneOf(status),
          })),
        ]}
        picked={filter}
        onPick={fleetFilterOf(session).set}
      />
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
      {listed.length === 0 && <p className="muted">No agent has that status.</p>}
      {listed.length > most && (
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
        {FAILURES.filter((status) => totalOf(counts, status) > 0).map((status) => (
          <span key={status} className={`failure ${toneOf(status)}`}>
            <i className="span running" /> {capitalized(status)}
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

/** A reason such as "stopped by the user" names the status itself. */
function describeEnding(run: Run): string {
  const reason = oneLine(splitReason(run).reason ?? "");
  return capitalized(reason.startsWith(run.status) ? reason : [run.status, reason].filter(Boolean).join(": "));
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
  // The main agent's row holds all its turns, which the end of the last one should not colour.
  const hasFailed = depth > 0 && isFailure(displayStatus);
  const times = STATUSES.flatMap((status) => {
    const ms = spans.reduce((sum, span) => sum + (span.status === status ? span.to - span.from : 0), 0);
    return ms > 0 ? `${status} ${formatDuration(ms)}` : [];
  }).join(", ");
  return (
    <li>
      <button
        type="button"
        className={hasFailed ? `lane failure ${toneOf(displayStatus)}` : "lane"}
        title={`${label}: ${displayStatus}`}
        data-status={displayStatus}
        onClick={() => (depth === 0 ? panelOf(session).set(null) : openFromFleet(session, agent.id))}
      >
        <span className="lane-name" style={{ paddingLeft: Math.max(0, depth - 1) * 14 }}>
          <StatusIcon status={displayStatus} />
          {depth > 0 && <span className="ref">{agent.ref}</span>}
          <span>{label}</span>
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
        {hasFailed && <span className="lane-reason clip">{describeEnding(runOf(agent))}</span>}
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
