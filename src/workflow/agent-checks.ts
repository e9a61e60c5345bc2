/** The rules for `agent` and `mode`, wherever they stand. */
import type { ProjectSettings } from './codedag-settings';
import { AGENT_LABELS, AGENT_NAMES, descriptorOf, type AgentName } from './model';
import { allNearest } from './nearest';
import type { Reading } from './reading';
import type { Report } from './report';
import { alternatives, quote, spelledAs } from './spelling';
import { didYouMean, fixesOf, replacements } from './suggestions';
import type { Scalar } from './syntax/tree';
import { groupsOf, reviewersOf, scalarOf, type WrittenTask } from './written-tasks';

export function checkAgents(
  workflow: Reading,
  tasks: WrittenTask[],
  { inherited, available }: ProjectSettings,
  report: Report,
): void {
  const defaults = workflow.fields?.get('defaults');
  const usual = defaults?.fields?.get('agent')?.value ?? inherited.defaults?.agent;
  const check = (group: Reading | undefined, task?: string, fallback: unknown = usual): void => {
    const own = group?.fields?.get('agent');
    const agent = AGENT_NAMES.find((name) => name === (own?.value ?? fallback));
    if (own && agent && available && !available.agents.includes(agent)) {
      const message = `${quote(agent)} is not among the availableAgents of ${available.file}. Use ${alternatives(available.agents)}, or add it there.`;
      report.error(own.node, 'unavailable-agent', message, {
        task,
        possibleFixes: replacements(available.agents),
      });
    }
    const mode = scalarOf(group, 'mode');
    if (mode) checkMode(mode, agent, report, task);
  };
  check(defaults);
  check(workflow.fields?.get('mergeConflictAgent'));
  check(workflow.fields?.get('finalFix'));
  for (const { id, reading } of tasks) {
    check(reading, id);
    const ofTask = reading.fields?.get('agent')?.value;
    for (const candidate of groupsOf(reading, 'candidates')) check(candidate, id, ofTask);
  }
  for (const { reading, task } of reviewersOf(workflow, tasks)) check(reading, task);
}

/** Where nothing names the agent, it may be any, so only the task's start can refuse the mode. */
function checkMode(
  node: Scalar,
  agent: AgentName | undefined,
  report: Report,
  task?: string,
): void {
  const mode = node.text.trim();
  const modes = (agent ? [agent] : AGENT_NAMES).map((name) => descriptorOf(name).modes);
  // An agent may take any word, to leave room for new modes. Settings it has to understand.
  const isKnown = modes.some(
    (each) =>
      each.words.includes(mode) ||
      (each.problem(mode) === null && (mode.includes('=') || spelledAs(mode, each.words))),
  );
  if (isKnown) return;

  const offered = [...new Set(modes.flatMap(({ choices }) => Object.keys(choices)))];
  const near = allNearest(mode, new Set([...offered, ...modes.flatMap(({ words }) => words)]));
  const details = { task, ...fixesOf(replacements(near)) };
  const problem = agent && descriptorOf(agent).modes.problem(mode);
  if (problem) {
    report.error(node, 'invalid-mode', problem, details);
    return;
  }
  const remedy =
    didYouMean(near) ?? `Use ${alternatives(offered.filter((word) => !word.includes('=')))}.`;
  const message = `${quote(mode)} is not a known mode of ${agent ? AGENT_LABELS[agent] : 'any agent'}, so the session may not start. ${remedy}`;
  report.warn(node, 'unknown-mode', message, details);
}
