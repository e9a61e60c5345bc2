/** Whether an agent's program is there, and new enough. */
import { stat } from 'node:fs/promises';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { isTooOld } from '../workflow/model';
import type { Agent, ProgramInfo } from './agent';
import type { AgentDescriptor } from './descriptor';
import { locateAgent, type Program } from './locate';
import { versionOf } from './program';

/** Asking takes up to a second, so a file that has passed is not asked again until it changes. */
const newEnough = new Set<string>();

/** A version that cannot be told passes, since the program may be a wrapper of the user's own. */
export async function findUsableProgram(
  agent: AgentDescriptor,
  env: Environment,
  { setting, cwd }: { setting: string | undefined; cwd?: string },
): Promise<Program | Problem> {
  const program = await locateAgent(agent, env, setting, cwd);
  if (!program) {
    const cause = `${agent.label} (\`${setting ?? agent.executable}\`) was not found.`;
    return new Problem('agent-missing', cause, agent.installRemedy);
  }
  if (!agent.versions) return program;
  const { ino, size, ctimeMs } = await stat(program.executable);
  const file = [agent.id, program.executable, ino, size, ctimeMs].join('\0');
  if (newEnough.has(file)) return program;
  const problem = tooOld(agent, program, await versionOf(agent, program));
  if (!problem) newEnough.add(file);
  return problem ?? program;
}

export function tooOld(
  agent: AgentDescriptor,
  { executable }: Program,
  version: string | null,
): Problem | null {
  const { label, versions, extension } = agent;
  if (!versions || !isTooOld(agent, version)) return null;
  const cause = `${label} ${version ?? ''}, at ${executable}, is too old: Plait needs ${versions.minimum} or later.`;
  const isInExtension = extension && executable.includes(`${extension.id}-`);
  const remedy = isInExtension
    ? `Update the extension ${extension.id} in your editor.`
    : versions.updateRemedy;
  return new Problem('agent-too-old', cause, remedy);
}

export async function inspect(agent: Agent, { executable, env }: Program): Promise<ProgramInfo> {
  const [version, loggedIn] = await Promise.all([
    versionOf(agent, { executable, env }),
    agent.loggedIn(executable, env),
  ]);
  return { version, loggedIn };
}
