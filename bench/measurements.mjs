// Runs a part that is made of named measurements: all or one, at full size or reduced.
import { check } from "./targets.mjs";

/**
 * Each measurement is a function that resolves with rows, or a list of such functions. `factor` multiplies the sizes,
 * for a quick look. The targets are meant for a factor of 1.
 */
export async function checkMeasurements(title, measurements, only, factor = 1) {
  const scaled = (size) => Math.ceil(size * factor);
  const checks = [];
  for (const name of only ? [only] : measurements.keys()) {
    console.error(`${title}: ${name}`);
    for (const measure of [measurements.get(name)].flat()) {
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
