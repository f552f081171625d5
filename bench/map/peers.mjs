// A map of the fleet's workload, beside the same list run by the other contenders.
import { join } from "node:path";
import { bare, openaiAgents } from "../contenders/index.mjs";
import { installOnFirstUse, mediansOf } from "../fleet/rounds.mjs";
import { formatCount, mapInTurn } from "../scale/harness.mjs";
import { check, show } from "../targets.mjs";
import { LATENCY_MS, range } from "../workload.mjs";
import { runMap, withMap } from "./harness.mjs";

const ROUNDS = 3;

const byScript = (file) => (setup) =>
  runMap(setup, [setup.server.baseUrl], { script: join(import.meta.dirname, "../contenders", file) });

export async function peers(scaled) {
  installOnFirstUse();
  const map = { count: scaled(1000), workload: "reads", latencyMs: LATENCY_MS };
  const runners = [byScript("bare-map.mjs"), byScript("openai-agents-map.mjs"), runMap];
  const rounds = await mapInTurn(range(ROUNDS), () => mapInTurn(runners, (run) => withMap(map, run)));
  const [floor, rival, own] = runners.map((_, index) => mediansOf(rounds.map((round) => round[index])));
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
