import { onTestFinished } from 'vitest';
import { startScriptedAgents, type Script } from '../../scripts/tools/scripted-agents';
import type { Files } from './git-repository';
import { Project } from './project';

/**
 * A project that finds the pinned agents, talking to a scripted model. Its runner is the built one,
 * so these tests also show that the bundle holds the drivers, the hook and the MCP server.
 */
export async function useAgentProject(
  definition: object | null,
  script: Script,
  files?: Files,
  programs?: string,
) {
  const project = new Project(files).inThisProcess().withRunnerProcess();
  const agents = await startScriptedAgents({
    home: project.home,
    trusted: [project.path],
    script,
    programs,
  });
  onTestFinished(async () => {
    await project.close().finally(() => agents.close());
  });
  Object.assign(project.env, agents.env, { PLAIT_CLAUDE_PATH: '', PLAIT_CODEX_PATH: '' });
  if (definition) project.workflow(definition);
  return { project, requests: agents.requests };
}
