import { listed } from '../common/words';
import { labelOf, NATIVE_NAMES } from '../workflow/model';
import type { RunsOnReport } from './replies';

export function runsOnLines(report: RunsOnReport): string[] {
  const { image, workflows, problem, git, node, agents, unset } = report;
  const ofAgents = NATIVE_NAMES.map((name) => {
    const agent = agents.find((it) => it.name === name);
    if (!agent) return `${labelOf(name)} is not in the image.`;
    if (agent.version === null) return `${labelOf(name)} does not start.`;
    const login =
      agent.loggedIn === false ? ' is not logged in. Name its key or token in `passEnv`.' : '';
    return `${labelOf(name)} ${agent.version}${login}`;
  });
  return [
    `${image}, for ${listed(workflows)}`,
    ...(problem === null ? [`git ${git}, Node ${node}`, ...ofAgents] : [problem]),
    ...(unset.length > 0 ? [`\`passEnv\` names ${listed(unset)}, which you have not set.`] : []),
  ];
}
