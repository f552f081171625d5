// Flotilla's CPU time on each wire, against one rival on Chat Completions.
import { flotilla, flotillaOn, openaiAgents } from "../contenders/index.mjs";
import { formatWires } from "../report.mjs";
import { check } from "../targets.mjs";

const TARGETS = [
  { label: "Chat Completions", contender: flotilla, limit: 0.3 },
  { label: "Anthropic Messages", contender: flotillaOn("anthropic"), limit: 0.35 },
  { label: "OpenAI Responses", contender: flotillaOn("openai"), limit: 0.35 },
  { label: "Google Gemini", contender: flotillaOn("google"), limit: 0.35 },
];

export const ON_EACH_WIRE = TARGETS.map(({ contender }) => contender);

/** Prints a row for each wire, and returns one check for them all. */
export function reportWires(workload, results) {
  const rival = results.get(openaiAgents);
  const wires = TARGETS.map(({ label, contender, limit }) => {
    const own = results.get(contender);
    return { own, ...check(label, own.cpuSeconds / rival.cpuSeconds, limit, 3) };
  });
  console.log(`\n${formatWires(workload, rival, wires)}\n`);
  return check("Wires over their CPU target", wires.filter(({ met }) => !met).length, 0, 0);
}
