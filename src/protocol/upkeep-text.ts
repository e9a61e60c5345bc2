import { count, listed } from '../common/words';
import { BUILT_IN_NAMES, descriptorOf, isNative, isTooOld } from '../workflow/model';
import type { Replies, RunsOnReport } from './replies';

export function runsOnLines(report: RunsOnReport): string[] {
  const { image, workflows, problem, git, node, agents, unset } = report;
  const ofAgents = BUILT_IN_NAMES.flatMap((name) => {
    const descriptor = descriptorOf({ agent: name });
    const { label, versions } = descriptor;
    const agent = agents.find((it) => it.name === name);
    if (!agent) return isNative(name) ? `${label} is not in the image.` : [];
    if (agent.version === null) return `${label} does not start.`;
    if (isTooOld(descriptor, agent.version))
      return `${label} ${agent.version} is too old: Plait needs ${versions?.minimum ?? ''} or later.`;
    const login =
      agent.loggedIn === false ? ' is not logged in. Name its key or token in `passEnv`.' : '';
    return `${label} ${agent.version}${login}`;
  });
  return [
    `${image}, for ${listed(workflows)}`,
    ...(problem === null ? [`git ${git}, Node ${node}`, ...ofAgents] : [problem]),
    ...(unset.length > 0 ? [`\`passEnv\` names ${listed(unset)}, which you have not set.`] : []),
  ];
}

export function cleanLines({ worktrees, branches, containers }: Replies['clean']): string[] {
  return [
    `Removed ${count(worktrees.length, 'idle worktree')}, and ${branches.length} of the branches of landed or discarded runs.`,
    ...(containers.length > 0
      ? [`Removed ${count(containers.length, 'leftover container')}.`]
      : []),
  ];
}
