// A map of the fleet's workload, beside the same list run by the other contenders.
import { join } from "node:path";
import { bare, openaiAgents } from "../contenders/index.mjs";
import { installOnFirstUse } from "../fleet/rounds.mjs";
import { formatCount } from "../scale/harness.mjs";
import { check, show } from "../targets.mjs";
import { LATENCY_MS } from "../workload.mjs";
import { runMap, withMap } from "./harness.mjs";

const byScript = (file) => (setup) =>
  runMap(setup, [setup.server.baseUrl], { script: join(import.meta.dirname, "../contenders", file) });

export async function peers(scaled) {
  installOnFirstUse();
  const map = { count: scaled(1000), workload: "reads", latencyMs: LATENCY_MS };
  const floor = await withMap(map, byScript("bare-map.mjs"));
  const rival = await withMap(map, byScript("openai-agents-map.mjs"));
  const own = await withMap(map, runMap);
  const each = (figure, unit, digits) =>
    Object.entries({ Flotilla: own, [openaiAgents.name]: rival, [bare.name]: floor }).map(([name, run]) =>
      show(`  ${name}, ${unit}`, run[figure], digits),
    );
  const items = `${formatCount(map.count)} items of four reads`;
  return [
    check(`CPU of ${items} / ${openaiAgents.name}`, own.cpuSeconds / rival.cpuSeconds, 0.3, 2),
    ...each("cpuSeconds", "s", 2),
    check(`Their wall time / ${bare.name}`, own.wallSeconds / floor.wallSeconds, 1.3, 2),
    ...each("wallSeconds", "s", 2),
    ...each("peakMiB", "peak MiB", 0),
  ];
}
