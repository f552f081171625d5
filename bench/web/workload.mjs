export const AGENT_COUNT = 48;
export const DELTAS_PER_SECOND = 50;

/** A word that carries the time at which the model sent it. */
export const stampNow = () => `at${Math.round(performance.timeOrigin + performance.now())}ms `;
