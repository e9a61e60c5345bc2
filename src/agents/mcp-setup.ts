/** How Plait's MCP server gets into sessions that are the user's own, rather than a task's. */
import { Problem } from '../common/problem';
import type { NativeDescriptor, ToolServer } from './descriptor';
import type { Program } from './locate';
import { askProgram } from './program';

type Server = Omit<ToolServer, 'env'>;

export interface Registration {
  /** The arguments of each command to run, in order. None if the agent has this server already. */
  commands: string[][];
  /** Whether they replace another server of that name. */
  replaces: boolean;
}

/** Changes nothing. Adding a server again would drop what the user has since set for it. */
export async function planRegistration(
  { mcp, executable, env }: Pick<NativeDescriptor, 'mcp'> & Program,
  { name, command, args }: Server,
): Promise<Registration> {
  const { scope, overwrites } = mcp;
  const { code, output } = await askProgram(executable, ['mcp', 'get', name], env);
  const replaces = code === 0;
  const lines = output
    .split('\n')
    .map((line) => line.trim().replace(/^\w+/, (key) => key.toLowerCase()));
  if (
    replaces &&
    lines.includes(`command: ${command}`) &&
    lines.includes(`args: ${args.join(' ')}`)
  )
    return { commands: [], replaces: false };
  const add = ['mcp', 'add', ...scope, name, '--', command, ...args];
  const remove = ['mcp', 'remove', ...scope, name];
  return { commands: replaces && !overwrites ? [remove, add] : [add], replaces };
}

export async function register(
  { executable, env }: Program,
  { commands }: Registration,
): Promise<void> {
  for (const args of commands) {
    const { code, output } = await askProgram(executable, args, env);
    if (code === 0) continue;
    throw new Problem(
      'not-connected',
      `"${args.slice(0, 2).join(' ')}" failed: ${output.trim() || 'the program gave no answer.'}`,
      'Fix that, then connect the agents again.',
    );
  }
}
