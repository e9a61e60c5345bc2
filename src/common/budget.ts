import { Problem } from './problem';
import { tokensOf, type Usage } from './usage';

/** The most that agents may spend. Null is no limit. */
export interface Budget {
  usd: number | null;
  tokens: number | null;
}

export const NO_BUDGET: Budget = { usd: null, tokens: null };

export function isSpent({ usd, tokens }: Budget, usage: Usage): boolean {
  return (usage.costUsd ?? 0) >= (usd ?? Infinity) || tokensOf(usage) >= (tokens ?? Infinity);
}

export function limitsCost(budget: Budget | undefined): boolean {
  return typeof budget?.usd === 'number';
}

export function budgetText({ usd, tokens }: Budget): string {
  const dollars = usd?.toLocaleString('en', { minimumFractionDigits: 2, maximumFractionDigits: 6 });
  const parts = [
    dollars && `$${dollars}`,
    tokens !== null && `${tokens.toLocaleString('en')} tokens`,
  ];
  return parts.filter(Boolean).join(' or ');
}

const MULTIPLES: Partial<Record<string, number>> = { k: 1e3, m: 1e6 };

/** `5`, `0.50` or `$5`. Null for anything else, such as `1,500`, which countries read differently. */
export function readDollars(typed: string): number | null {
  const digits = /^\$?(\d+\.?\d*|\.\d+)$/.exec(typed.trim())?.[1];
  return digits === undefined ? null : Number(digits);
}

/** `2000000`, `2,000,000`, `2_000_000`, `500k` or `2M`. Null for anything else. */
export function readTokens(typed: string): number | null {
  const [, digits, unit = ''] =
    /^(\d+|\d{1,3}(?:[,_]\d{3})+|\d+\.\d+(?= ?[km]$)) ?([km])?$/.exec(typed.trim().toLowerCase()) ??
    [];
  if (digits === undefined) return null;
  return Math.round(Number(digits.replace(/[,_]/g, '')) * (MULTIPLES[unit] ?? 1));
}

/** As a flag or a form gives it: `5`, `usd=5`, `tokens=2M`, `usd=5,tokens=2M` or `none`. */
export function readBudget(typed: string): Budget {
  const budget = { ...NO_BUDGET };
  if (typed.trim().toLowerCase() === 'none') return budget;
  for (const part of typed.toLowerCase().split(/,\s*(?=[a-z$])/)) {
    const unit = part.includes('tokens') ? 'tokens' : 'usd';
    const amount = (unit === 'usd' ? readDollars : readTokens)(
      part.replace(/(usd|tokens)[=:]?/, ''),
    );
    if (amount === null || budget[unit] !== null) {
      const remedy =
        'Give dollars as 5 or usd=5, tokens as tokens=2M, both as usd=5,tokens=2M, or none.';
      throw new Problem('usage', `${JSON.stringify(typed)} is not a budget.`, remedy, 'invalid');
    }
    budget[unit] = amount;
  }
  return budget;
}
