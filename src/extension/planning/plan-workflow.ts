import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { programCommand } from '../../agents/locate';
import { Problem } from '../../common/problem';
import { shorten } from '../../common/words';
import { WORKFLOW_FOLDER } from '../../project/workflow-files';
import { cli, requireTrust, windowSetup } from '../environment';
import { VIEW_TYPE } from '../graph/graph-editor';
import { answered, reportingFailure } from '../messages';
import { pickProject, type Project } from '../projects/project';
import { installedAgents, type InstalledAgent } from '../setup/installed-agents';
import { plainText, oneLine } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { terminalProgram } from './terminal-program';

const INPUT_OPTIONS = { title: 'Plan a Workflow from a Goal', ignoreFocusOut: true };
/** The goal travels on a command line, and the shortest of those is Windows's. */
const MAX_GOAL_LENGTH = 10_000;
/** These only read. `workflow_run` executes commands, so it is never among them. */
const APPROVED_TOOLS = ['workflow_guide', 'workflow_validate'];

/** Opens a session of the person's own agent that turns a goal into a workflow file. */
export async function planWorkflow(runs: WorkspaceRuns): Promise<void> {
  requireTrust();
  await runs.refresh();
  const project = await pickProject(runs.projects, INPUT_OPTIONS);
  await project.repository();
  const agent = await pickAgent(project);
  const goal = await answered(
    vscode.window.showInputBox({
      ...INPUT_OPTIONS,
      prompt: `What should get done? ${agent.label} studies the repository and drafts the tasks with you.`,
      placeHolder: 'Add a search page that finds recipes by ingredient',
      validateInput: goalProblem,
    }),
  );
  // VS Code's watcher can go blind to a folder that is made in one go with its parent.
  await mkdir(dirname(join(project.root, WORKFLOW_FOLDER)), { recursive: true });
  const terminal = await openSession(agent, project, goal.trim());
  terminal.show();
  showNewWorkflows(runs, project, terminal);
}

async function pickAgent({ root }: Project): Promise<InstalledAgent> {
  const scope = vscode.Uri.file(root);
  const { defaultAgent } = windowSetup(scope);
  const agents = await installedAgents(defaultAgent, scope);
  if (agents.length === 1) return agents[0];
  const options = { ...INPUT_OPTIONS, placeHolder: 'Select the agent to plan with' };
  const items = agents.map((agent) => ({ agent, label: agent.label }));
  return (await answered(vscode.window.showQuickPick(items, options))).agent;
}

function goalProblem(typed: string): string | null {
  if (typed.trim() === '') return 'Say it in a sentence or two. You can say more in the session.';
  return typed.length > MAX_GOAL_LENGTH
    ? 'That is too long. Put it in a file, and name the file.'
    : null;
}

function promptFor(goal: string): string {
  return `Plan a Plait workflow with me for the goal below. Only plan: other sessions will do the work.

1. Read all of the guide that the tool workflow_guide (MCP server "plait") returns.
2. Study the repository. Ask me whatever it leaves open.
3. Write the workflow to a new file, ${WORKFLOW_FOLDER}/<short-name>.yaml, and change no other file. Each task's session is told its own prompt and nothing of this conversation, so every prompt must stand alone.
4. Call workflow_validate, and fix the file until it has no error or warning.
5. Sum up the plan in a few lines. Its graph opens in my editor, where I adjust and run it. Do not call workflow_run unless I ask.

The goal:
${goal}`;
}

async function openSession(
  { id, mcp, label, executable, env }: InstalledAgent,
  { root }: Project,
  goal: string,
): Promise<vscode.Terminal> {
  const server = { name: 'plait', command: cli.node, args: [cli.script, 'mcp'], env: cli.env };
  const args = mcp.sessionArguments({
    server,
    approved: APPROVED_TOOLS,
    prompt: promptFor(goal),
  });
  const program = await programCommand(executable, args, env);
  if (!program) {
    const remedy = `Point the setting plait.${id}.path at the program itself.`;
    throw new Problem('agent-missing', `${label} cannot be started from ${executable}.`, remedy);
  }
  const usual = windowSetup().env;
  return vscode.window.createTerminal({
    name: plainText(`Plan: ${shorten(oneLine(goal), 40)}`),
    iconPath: new vscode.ThemeIcon('sparkle'),
    ...terminalProgram(program, process.platform),
    cwd: vscode.Uri.file(root),
    env: Object.fromEntries(Object.entries(env).filter(([key, value]) => usual[key] !== value)),
    // VS Code would revive it after a restart, and so send the prompt a second time.
    isTransient: true,
  });
}

/** While the session lasts, opens the graph of each new workflow as soon as it is valid. */
function showNewWorkflows(runs: WorkspaceRuns, project: Project, session: vscode.Terminal): void {
  const seen = new Set(project.workflows.map(({ file }) => file));
  const look = async (): Promise<void> => {
    for (const workflow of project.workflows) {
      const { tasks, errors } = await project.outlineOf(workflow);
      if (seen.has(workflow.file) || errors > 0 || tasks.length === 0) continue;
      seen.add(workflow.file);
      // The person may be typing to the agent.
      const options = { preserveFocus: true, preview: false };
      await vscode.commands.executeCommand('vscode.openWith', workflow.uri, VIEW_TYPE, options);
    }
  };
  const subscriptions: vscode.Disposable = vscode.Disposable.from(
    runs.onDidChangeWorkflows(() => reportingFailure(look)),
    vscode.window.onDidCloseTerminal((closed) => {
      if (closed === session) subscriptions.dispose();
    }),
  );
}
