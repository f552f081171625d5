export interface Usage {
  /** The whole prompt, cached parts included. */
  inputTokens: number;
  outputTokens: number;
  /** Null unless every request in it has a known price. */
  costUsd: number | null;
}

/** A request in flight holds the budget for a reply of at least so many tokens. */
export const LEAST_HELD_OUTPUT = 1000;

/** Null for no limit. */
export interface Budget {
  tokens: number | null;
  usd: number | null;
}

export const noUsage = (): Usage => ({ inputTokens: 0, outputTokens: 0, costUsd: null });

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens;

export function addUsage(sum: Usage, more: Usage): Usage {
  const costSoFar = tokensOf(sum) === 0 ? 0 : sum.costUsd;
  return {
    inputTokens: sum.inputTokens + more.inputTokens,
    outputTokens: sum.outputTokens + more.outputTokens,
    costUsd: costSoFar === null || more.costUsd === null ? null : costSoFar + more.costUsd,
  };
}
