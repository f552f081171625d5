// What the terminal is held to, among the figures that are only shown.
import { check, show } from "../targets.mjs";
import { AGENT_COUNT, MESSAGE_COUNT } from "./workload.mjs";

const BARE_STARTS = 10;
export const ECHO_MS = 50;
const NOISE_MS = 1;
const IDLE_PERCENT = 1;

export function checkTerminal({ firstFrame, fleet, longChat }) {
  const { bareMs, localMs, hostedMs } = firstFrame;
  const messages = `${MESSAGE_COUNT.toLocaleString("en-US")} messages`;
  const streaming = (place, { p95, worst }) => [
    check(`Echo in the ${place}, ${AGENT_COUNT} streaming, p95 ms`, p95, ECHO_MS, 1),
    show("  slowest key, ms", worst, 1),
  ];
  const againstFresh = (label, { long, fresh }) => [
    check(`${label}, median ms`, long.median, fresh.median + NOISE_MS, 1),
    show("  a fresh chat beside it, median ms", fresh.median, 1),
    check("  p95 ms", long.p95, ECHO_MS, 1),
  ];
  return [
    show("Bare node start, ms", bareMs, 0),
    check("First frame, local provider, ms", localMs, bareMs * BARE_STARTS, 0),
    check("First frame, hosted provider, ms", hostedMs, bareMs * BARE_STARTS, 0),
    ...streaming("chat", fleet.inChat),
    ...streaming("viewer", fleet.inViewer),
    ...againstFresh(`Echo after ${messages}`, longChat.live),
    ...againstFresh("Echo after reopening them", longChat.reopened),
    show(`Reopening ${messages}, ms`, longChat.reopenMs, 0),
    check("Idle CPU, % of a core", fleet.idlePercent, IDLE_PERCENT, 2),
  ];
}
