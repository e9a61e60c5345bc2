import { isDeepStrictEqual } from 'node:util';
import { limitsCost, NO_BUDGET, type Budget } from '../../common/budget';
import { listed } from '../../common/words';
import { agentsOf, type Plan, type RunSettings, type TaskSpec } from '../../plan/spec';
import { AGENT_LABELS, descriptorOf, type Diagnostic } from '../../workflow/model';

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
  const agentsIn = (spec: TaskSpec): ReturnType<typeof agentsOf> => [
    ...agentsOf(spec),
    ...(spec.dependencies.length > 1 && spec.resolver ? [spec.resolver.agent] : []),
  ];
  const limited = tasks
    .map((spec) => spec.forEach?.template.spec ?? spec)
    .filter(({ budget }) => limitsCost(settings.budget) || limitsCost(budget));
  const silent = [...new Set(limited.flatMap(agentsIn))].filter(
    (agent) => !descriptorOf(agent).reportsCost,
  );
  if (silent.length === 0) return [];
  const message = `${listed(silent.map((agent) => AGENT_LABELS[agent]))} reports no cost, so a budget in usd does not count or limit its sessions. Give the budget \`tokens\` too.`;
  return [{ code: 'budget-without-cost', message }];
}
