/** What agents have spent. The cost is null where none was reported. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: null };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null ? b.costUsd : a.costUsd + (b.costUsd ?? 0),
  };
}

export function usageSince(earlier: Usage, now: Usage): Usage {
  return {
    inputTokens: now.inputTokens - earlier.inputTokens,
    outputTokens: now.outputTokens - earlier.outputTokens,
    costUsd: now.costUsd === null ? null : now.costUsd - (earlier.costUsd ?? 0),
  };
}
