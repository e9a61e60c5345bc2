/** The rules for `agent` and the fields that go with it, wherever they stand. */
import { agentNamed, namesAsDeclarations } from './agent-choice';
import type { ProjectSettings } from './codedag-settings';
import { BUILT_IN_NAMES, descriptorOf, labelOf, NATIVE_NAMES, type AgentRef } from './model';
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
  const declared = namesAsDeclarations(workflow.fields?.get('agents')?.fields?.keys() ?? []);
  // The schema passes over that key in silence.
  const names = [...new Set([...BUILT_IN_NAMES, ...Object.keys(declared)])].filter(
    (name) => name !== '__proto__',
  );
  const defaults = workflow.fields?.get('defaults');
  const usual = defaults?.fields?.get('agent')?.value ?? inherited.defaults?.agent;
  const check = (group: Reading | undefined, task?: string, fallback: unknown = usual): void => {
    const own = scalarOf(group, 'agent');
    const name = group?.fields?.get('agent')?.value ?? fallback;
    const named = typeof name === 'string' ? agentNamed(name, declared) : undefined;
    const agent = named && names.includes(named.agent) ? named : undefined;
    if (own && !agent) {
      const message = `"agent" must be ${alternatives(names)}, but is ${quote(own.text)}. To use another program, declare it under "agents".`;
      const fixes = fixesOf(replacements(allNearest(own.text, names)));
      report.error(own, 'invalid-value', message, { task, ...fixes });
    }
    if (own && agent && !agent.declared && available && !available.agents.includes(agent.agent)) {
      const message = `${quote(agent.agent)} is not among the availableAgents of ${available.file}. Use ${alternatives(available.agents)}, or add it there.`;
      report.error(own, 'unavailable-agent', message, {
        task,
        possibleFixes: replacements(available.agents),
      });
    }
    if (agent) warnOfUnusedFields(group, agent, report, task);
    const mode = scalarOf(group, 'mode');
    if (mode && !agent?.declared) checkMode(mode, agent, report, task);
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

function warnOfUnusedFields(
  group: Reading | undefined,
  agent: AgentRef,
  report: Report,
  task?: string,
): void {
  const { label, takes } = descriptorOf(agent);
  for (const key of ['mode', 'model', 'effort'] as const) {
    const field = group?.fields?.get(key);
    if (!field || takes.includes(key)) continue;
    const remedy = agent.declared ? 'Put it into its command under "agents".' : 'Remove it.';
    const message = `${quote(key)} has no effect on ${label}. ${remedy}`;
    report.warn(field.key ?? field.node, 'no-effect', message, { task });
  }
}

/** Where nothing names the agent, it may be any, so only the task's start can refuse the mode. */
function checkMode(node: Scalar, agent: AgentRef | undefined, report: Report, task?: string): void {
  const mode = node.text.trim();
  const modes = (agent ? [agent] : NATIVE_NAMES.map((name) => ({ agent: name }))).map(
    (each) => descriptorOf(each).modes,
  );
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
  const message = `${quote(mode)} is not a known mode of ${agent ? labelOf(agent.agent) : 'any agent'}, so the session may not start. ${remedy}`;
  report.warn(node, 'unknown-mode', message, details);
}
