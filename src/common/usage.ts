/** What agents have spent. The cost is null where none was reported. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
  /** Only on a total that lacks the cost of a session, which its agent has not reported. */
  costIncomplete?: true;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: null };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null ? b.costUsd : a.costUsd + (b.costUsd ?? 0),
  };
}

/** Adds up whole sessions, or totals of them. */
export function totalUsage(parts: readonly Usage[]): Usage {
  const spent = parts.filter((part) => part !== NO_USAGE);
  const total = spent.reduce(addUsage, NO_USAGE);
  const lacksCost = spent.some(
    (it) => it.costIncomplete ?? (it.costUsd === null && tokensOf(it) > 0),
  );
  return lacksCost ? { ...total, costIncomplete: true } : total;
}

export function usageOf(parts: readonly { usage: Usage }[]): Usage {
  return totalUsage(parts.map(({ usage }) => usage));
}

export function tokensOf({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

export function usageSince(earlier: Usage, now: Usage): Usage {
  return {
    inputTokens: now.inputTokens - earlier.inputTokens,
    outputTokens: now.outputTokens - earlier.outputTokens,
    costUsd: now.costUsd === null ? null : now.costUsd - (earlier.costUsd ?? 0),
  };
}

/** The tokens and the cost for people, each only if there is any. */
export function usageParts(usage: Usage): string[] {
  const [tokens, { costUsd, costIncomplete }] = [tokensOf(usage), usage];
  const parts =
    tokens > 0 ? [`${tokens.toLocaleString('en', { notation: 'compact' })} tokens`] : [];
  if (costUsd && costIncomplete)
    parts.push(`more than $${(Math.floor(costUsd * 100) / 100).toFixed(2)}`);
  else if (costUsd) parts.push(costUsd < 0.01 ? '<$0.01' : `$${costUsd.toFixed(2)}`);
  return parts;
}

/** Like `usageParts`, where there is room to say that no cost is known. */
export function totalUsageParts(usage: Usage): string[] {
  const isUnknown = usage.costIncomplete && !usage.costUsd;
  return [...usageParts(usage), ...(isUnknown ? ['cost unknown'] : [])];
}
