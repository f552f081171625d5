// A map of the fleet's workload, beside the same list run by the other contenders.
import { join } from "node:path";
import { bare, openaiAgents } from "../contenders/index.mjs";
import { mediansInTurns } from "../fleet/rounds.mjs";
import { formatCount } from "../scale/harness.mjs";
import { check, show } from "../targets.mjs";
import { LATENCY_MS } from "../workload.mjs";
import { runMap, withMap } from "./harness.mjs";

const byScript = (file) => (setup) =>
  runMap(setup, [setup.server.baseUrl], { script: join(import.meta.dirname, "../contenders", file) });

const CONTENDERS = [
  { name: "Flotilla", run: runMap },
  { name: openaiAgents.name, run: byScript("openai-agents-map.mjs") },
  { name: bare.name, run: byScript("bare-map.mjs") },
];

export async function peers(scaled) {
  const map = { count: scaled(1000), workload: "reads", latencyMs: LATENCY_MS };
  const items = `${formatCount(map.count)} items of four reads`;
  const medians = await mediansInTurns({ title: items, rounds: 3 }, CONTENDERS, ({ run }) => withMap(map, run));
  const [own, rival, floor] = medians.values();
  const each = (figure, unit, digits) =>
    [own, rival, floor].map((run) => show(`  ${run.name}, ${unit}`, run[figure], digits));
  return [
    check(`CPU of ${items} / ${openaiAgents.name}`, own.cpuSeconds / rival.cpuSeconds, 0.3, 2),
    ...each("cpuSeconds", "s", 2),
    check(`Their wall time / ${bare.name}`, own.wallSeconds / floor.wallSeconds, 1.3, 2),
    ...each("wallSeconds", "s", 2),
    ...each("peakMiB", "peak MiB", 0),
  ];
}
