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

/** The tokens and the cost for people, each only if there is any. */
export function usageParts({ inputTokens, outputTokens, costUsd }: Usage): string[] {
  const tokens = inputTokens + outputTokens;
  const parts =
    tokens > 0 ? [`${tokens.toLocaleString('en', { notation: 'compact' })} tokens`] : [];
  if (costUsd) parts.push(costUsd < 0.01 ? '<$0.01' : `$${costUsd.toFixed(2)}`);
  return parts;
}
