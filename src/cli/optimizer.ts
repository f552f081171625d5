// How soon V8 optimizes a function. Only Node 20 is tuned, since later versions have other flags.
// Call these late, since Node's own modules then lose their code cache.
import { setFlagsFromString } from "node:v8";

function setInterruptBudget(bytes: number): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString(`--interrupt-budget=${bytes}`);
}

/** A fleet runs much code a few hundred times. Optimizing it all costs a seventh of a run's CPU time, and gains nothing. */
export const optimizeOnlyHotCode = (): void => setInterruptBudget(1_000_000);

/** A map runs the same code thousands of times, so there it pays. */
export const optimizeEarly = (): void => setInterruptBudget(50_000);
