import { isDeepStrictEqual } from 'node:util';
import { limitsCost, NO_BUDGET, type Budget } from '../../common/budget';
import { agentsOf, type Plan, type RunSettings } from '../../plan/spec';
import { descriptorOf, type Diagnostic } from '../../workflow/model';

// A run's budget, as `run` settles it.

/** `--budget` holds for the rest of the run, unless the file's budget is changed. */
export function withBudget(
  plan: Plan,
  asked: Budget | undefined,
  earlier: RunSettings | undefined,
): Plan {
  const { budget: writtenBudget = NO_BUDGET, ...settings } = plan.settings;
  const stillHolds = isDeepStrictEqual(earlier?.writtenBudget, writtenBudget);
  const budget = asked ?? (stillHolds ? (earlier?.budget ?? NO_BUDGET) : undefined);
  if (!budget) return plan;
  const isLimit = !isDeepStrictEqual(budget, NO_BUDGET);
  return { ...plan, settings: { ...settings, writtenBudget, ...(isLimit && { budget }) } };
}

export function budgetWarnings({ settings, tasks }: Plan): Pick<Diagnostic, 'code' | 'message'>[] {
  const specs = tasks.map((spec) => spec.forEach?.template.spec ?? spec);
  const labelsOf = (reports: string, limits: (budget: Budget | undefined) => boolean): string[] => {
    const agents = specs
      .filter(({ budget }) => limits(settings.budget) || limits(budget))
      .flatMap((spec) => [
        ...agentsOf(spec),
        ...(spec.dependencies.length > 1 && spec.resolver ? [spec.resolver] : []),
      ])
      .map(descriptorOf);
    return [...new Set(agents.filter((it) => it.reports === reports).map(({ label }) => label))];
  };
  const warnings = [
    {
      code: 'budget-without-cost',
      labels: labelsOf('tokens', limitsCost),
      says: 'reports no cost, so a budget in usd does not count or limit its sessions. Give the budget `tokens` too.',
    },
    {
      code: 'budget-without-usage',
      labels: labelsOf('nothing', (budget) => budget !== undefined),
      says: 'reports no usage, so no budget counts or limits its sessions. Give its tasks a `timeout`.',
    },
  ];
  return warnings.flatMap(({ code, labels, says }) =>
    labels.map((label) => ({ code, message: `${label} ${says}` })),
  );
}
