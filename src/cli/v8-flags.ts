// How V8 treats a run's code and objects. Only Node 20 is tuned, since later versions have other flags.
// Call these late, since Node's own modules then lose their code cache.
import { setFlagsFromString } from "node:v8";

function setFlags(flags: string): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString(flags);
}

/** A fleet runs much code a few hundred times. Optimizing it all costs a seventh of a run's CPU time, and gains nothing. */
export const tuneForFleet = (): void => setFlags("--interrupt-budget=1000000");

/** A map runs the same code thousands of times, and what an item allocates only looks as if it would live long. */
export const tuneForMap = (): void => setFlags("--interrupt-budget=50000 --no-allocation-site-pretenuring");
