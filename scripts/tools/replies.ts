/** What a scripted model does next, in terms that each agent's model turns into its own tools. */
export type Reply =
  | { kind: 'say'; text: string }
  | { kind: 'write-file'; path: string; content: string }
  | { kind: 'shell'; command: string; manner: 'plain' | 'approval' | 'background' }
  | { kind: 'subagent'; prompt: string }
  | { kind: 'question'; question: string; options: string[] }
  | { kind: 'tool'; name: string; input: object | string }
  | { kind: 'error'; status: number; message: string }
  | { kind: 'limit'; resetsAt: number | null };

/** Ends the turn with this message. */
export const say = (text: string): Reply => ({ kind: 'say', text });

/** Creates or replaces a file of the session's folder. Codex ends it with a line break. */
export const writeFile = (path: string, content: string): Reply => ({
  kind: 'write-file',
  path,
  content,
});

/** Runs a command without an approval, and waits for it. */
export const shell = (command: string): Reply => ({ kind: 'shell', command, manner: 'plain' });

/** Runs a command once the person approves it. Enter approves, Escape denies. */
export const shellNeedingApproval = (command: string): Reply => ({
  kind: 'shell',
  command,
  manner: 'approval',
});

/** Starts a command and leaves it running. */
export const backgroundShell = (command: string): Reply => ({
  kind: 'shell',
  command,
  manner: 'background',
});

/** Starts a subagent and does not wait for it. Its requests have `subagent` set. */
export const subagent = (prompt: string): Reply => ({ kind: 'subagent', prompt });

/** Asks the person to choose, and waits. Enter picks the first option. */
export const question = (text: string, options: string[]): Reply => ({
  kind: 'question',
  question: text,
  options,
});

/** Calls a tool that only one agent has, by that agent's name for it. */
export const tool = (name: string, input: object | string): Reply => ({
  kind: 'tool',
  name,
  input,
});

/** Calls a tool of an MCP server, in the way that `agent` does. */
export function mcpTool(agent: string, server: string, name: string, input: object): Reply {
  const full = `mcp__${server}__${name}`;
  return agent === 'claude'
    ? tool(full, input)
    : tool('exec', `text(await tools.${full}(${JSON.stringify(input)}))`);
}

/** Fails the request. The agent may retry, so give the same answer each time it asks. */
export const apiError = (status: number, message: string): Reply => ({
  kind: 'error',
  status,
  message,
});

/** A usage limit that resets at `resetsAt` (epoch milliseconds), or else a bare rate limit. */
export const rateLimit = (resetsAt: number | null = null): Reply => ({ kind: 'limit', resetsAt });
