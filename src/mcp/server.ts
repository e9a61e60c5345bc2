// First: zod is also imported lazily, and esbuild then does not initialise it for the SDK alone.
import { addBoardTools } from './board-tools';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ownTaskIn } from '../board/session';
import { boardOf, BoardStore } from '../board/store';
import { currentEnvironment } from '../common/environment';
import { VERSION } from '../common/version';
import { findRepository, isTaskWorktree, type Repository } from '../git/repository';
import { addWorkflowTools } from './workflow-tools';

/** Serves on standard input and output until the input ends. `boardFolder` replaces `.tasks/`. */
export async function serve(boardFolder: string | undefined): Promise<void> {
  const env = currentEnvironment();
  // Codex hands its servers few variables, so a task's session is also known by its folder.
  const inTask = Boolean(env.PLAIT_TASK) || (await isTaskWorktree(process.cwd()));
  const server = new McpServer(
    { name: 'plait', version: VERSION },
    { instructions: instructionsFor(ownTaskIn(env), inTask) },
  );

  // Looked for at each call: outside a repository the server still starts, and its tools say why not.
  const locate = (): Promise<Repository> => findRepository(process.cwd());
  const open = async (): Promise<BoardStore> =>
    boardFolder === undefined ? boardOf(await locate()) : new BoardStore(boardFolder);
  const repository = (): Promise<Repository | null> => locate().catch(() => null);
  addBoardTools(server, { open, repository }, env);
  if (!inTask) addWorkflowTools(server, locate, boardFolder);
  await server.connect(new StdioServerTransport());
}

function instructionsFor(ownTask: string | null, inTask: boolean): string {
  if (ownTask !== null) {
    return (
      `This session does task ${ownTask} of a shared task board, which is completed for you once ` +
      'your work is accepted. If you find work that is not part of it, add it with task_create.'
    );
  }
  const board =
    "The task_ tools keep this repository's task board, which people and agents share. It " +
    'remains after this session ends. Claim a task before you work on it, and complete it afterwards.';
  const workflows =
    'The workflow_ tools check and run graphs of tasks, each in a fresh session. ' +
    'Read workflow_guide before you write one.';
  return inTask ? board : `${board} ${workflows}`;
}
