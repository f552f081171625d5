export const AGENT_COUNT = 48;
export const DELTAS_PER_SECOND = 50;
export const WATCHED_MS = 8000;
/** The target, from the model to the screen. */
export const DELAY_MS = 100;

/** A word that carries the time at which the model sent it. */
export const stampAt = (count) =>
  `at${Math.round(performance.timeOrigin + performance.now())}ms ${count % 40 === 39 ? "\n\n" : ""}`;
