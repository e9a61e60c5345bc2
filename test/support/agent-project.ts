import { onTestFinished } from 'vitest';
import { startScriptedAgents, type Script } from '../../scripts/tools/scripted-agents';
import type { Files } from './git-repository';
import { Project } from './project';

/** A project whose CLI finds the pinned agents, talking to a scripted model. */
export async function useAgentProject(definition: object | null, script: Script, files?: Files) {
  const project = new Project(files);
  const agents = await startScriptedAgents({ home: project.home, trusted: [project.path], script });
  onTestFinished(async () => {
    await project.close().finally(() => agents.close());
  });
  Object.assign(project.env, agents.env, { PLAIT_CLAUDE_PATH: '', PLAIT_CODEX_PATH: '' });
  if (definition) project.workflow(definition);
  return { project, requests: agents.requests };
}
