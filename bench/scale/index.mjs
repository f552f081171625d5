// Whether cost grows no faster than the work, at sizes far beyond the other parts'.
import { check } from "../targets.mjs";
import { claim, ended, queue } from "./agents.mjs";
import { calls } from "./calls.mjs";
import { reader } from "./reader.mjs";
import { sessions } from "./sessions.mjs";

/** Each is a function that resolves with rows, or a list of such functions. */
export const MEASUREMENTS = new Map(Object.entries({ queue, ended, claim, calls, sessions, reader }));

/** `factor` multiplies the sizes, for a quick look. The targets are meant for a factor of 1. */
export async function checkScale(only, factor = 1) {
  const scaled = (size) => Math.ceil(size * factor);
  const checks = [];
  for (const name of only ? [only] : MEASUREMENTS.keys()) {
    console.error(`Scale: ${name}`);
    for (const measure of [MEASUREMENTS.get(name)].flat()) {
      try {
        checks.push(...(await measure(scaled)));
      } catch (error) {
        // Running out of time or memory is a miss, and must not hide the other figures.
        console.error(error.message);
        checks.push(check(`Runs of "${name}" that failed`, 1, 0, 0));
      }
    }
  }
  return checks;
}
