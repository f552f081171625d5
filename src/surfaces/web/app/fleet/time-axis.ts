// The chart's axis. It leaves out the stretches in which no agent was at work, which may be days long.
import type { Span } from "../../../../protocol/index.ts";

const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const MAX_TICKS = 5;
const MIN_AXIS_MS = 1000;

export interface TimeAxis {
  lengthMs: number;
  /** In ms along the axis. */
  ticks: number[];
  positionOf(time: number): number;
}

export function timeAxisOf(spans: readonly Span[]): TimeAxis {
  const stretches: { from: number; to: number; before: number }[] = [];
  for (const { from, to } of spans.filter(({ status }) => status !== "paused").sort((a, b) => a.from - b.from)) {
    const last = stretches.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else stretches.push({ from, to, before: last ? last.before + last.to - last.from : 0 });
  }

  function positionOf(time: number): number {
    let [low, high] = [0, stretches.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((stretches[middle]?.from ?? 0) <= time) low = middle;
      else high = middle;
    }
    const stretch = stretches[low];
    return stretch ? stretch.before + Math.max(0, Math.min(time, stretch.to) - stretch.from) : 0;
  }

  const lengthMs = Math.max(MIN_AXIS_MS, positionOf(Infinity));
  const least = lengthMs / 1000 / MAX_TICKS;
  const step = 1000 * (STEPS_S.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600);
  const ticks = Array.from({ length: Math.floor(lengthMs / step) + 1 }, (_, index) => index * step);
  return { lengthMs, ticks, positionOf };
}
