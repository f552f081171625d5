import type { ReactNode } from "react";
import { describeCounts } from "../../../../display/index.ts";
import { type Agent, finishedOf, mapOf } from "../../../../protocol/index.ts";
import { toneOf } from "../fleet/status-icon.tsx";

const PARTS = ["completed", "failed", "incomplete", "stopped", "running"] as const;

export function ProgressBar({ agent }: { agent: Agent }): ReactNode {
  const map = mapOf(agent);
  const counts = { ...map.counts, running: map.activeIds.length };
  return (
    <span
      className="map-bar"
      role="progressbar"
      aria-label={`Progress of ${agent.ref}`}
      aria-valuemax={map.spec.total}
      aria-valuenow={finishedOf(map)}
      aria-valuetext={describeCounts(agent)}
    >
      {PARTS.filter((status) => counts[status] > 0).map((status) => (
        <i key={status} className={toneOf(status)} style={{ width: `${(100 * counts[status]) / map.spec.total}%` }} />
      ))}
    </span>
  );
}
