import { checkFleet, checkOneSize, checkWires } from "./fleet/index.mjs";
import { MAP } from "./map/index.mjs";
import { checkMeasurements } from "./measurements.mjs";
import { formatChecks, formatMachine } from "./report.mjs";
import { checkRoster } from "./roster/index.mjs";
import { SCALE } from "./scale/index.mjs";
import { checkSessions } from "./sessions/index.mjs";
import { checkTelegram } from "./telegram/index.mjs";
import { measureTerminal } from "./terminal/index.mjs";
import { checkTerminal } from "./terminal/targets.mjs";
import { checkWeb } from "./web/index.mjs";
import { WORKERS, withTemporal } from "./workers/index.mjs";
import { checkSnapshots, checkWorktrees } from "./worktrees/index.mjs";

const titled = (title, measure) => async () => {
  const checks = await measure();
  console.log(`\n${formatChecks(title, checks)}\n`);
  return checks;
};

const [, , word, measurement, factor = "1"] = process.argv;
const MEASUREMENTS = new Map(Object.entries({ scale: SCALE, map: MAP, workers: WORKERS }));
const inMeasurements = (title, all) => titled(title, () => checkMeasurements(title, all, measurement, Number(factor)));
const PARTS = new Map([
  ["fleet", titled("A fleet", checkFleet)],
  ["terminal", titled("The terminal", async () => checkTerminal(await measureTerminal()))],
  ["roster", titled("Pages and agent files", checkRoster)],
  ["web", titled("The web app", checkWeb)],
  ["telegram", titled("Telegram", checkTelegram)],
  ["sessions", titled("Background sessions", checkSessions)],
  ["worktrees", titled("Worktrees, with 10,000 files", checkWorktrees)],
  ["snapshots", titled("Commands, with 50,000 files", checkSnapshots)],
  ["scale", inMeasurements("Scale", SCALE)],
  ["map", inMeasurements("Map", MAP)],
  ["workers", withTemporal(inMeasurements("Workers", WORKERS))],
]);
// The fleet's part includes the wires, so a full run does not repeat them.
const CHOICES = new Map([...PARTS, ["wires", checkWires]]);
const onlyPart = /^[1-9]\d*$/.test(word) ? titled(`W(${word})`, () => checkOneSize(Number(word))) : CHOICES.get(word);
if (word && !onlyPart) {
  console.error(
    `Usage: npm run bench [-- N | ${[...CHOICES.keys()].join(" | ")}], where N is a number of sub-agents, 1 or more`,
  );
  process.exit(2);
}
const named = MEASUREMENTS.get(word);
if (named && measurement && !(named.has(measurement) && Number(factor) > 0)) {
  console.error(`Usage: npm run bench -- ${word} [${[...named.keys()].join(" | ")} [F]], where F multiplies the sizes`);
  process.exit(2);
}

try {
  const checks = [];
  for (const part of onlyPart ? [onlyPart] : PARTS.values()) checks.push(...(await part()));
  console.log(formatMachine());
  process.exitCode = checks.every((check) => check.met) ? 0 : 1;
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
