/**
 * What Plait knows of an agent without running it. Workflow checks and the webview load every
 * descriptor, so a descriptor does no I/O and never imports its driver.
 */
export interface AgentDescriptor {
  /** The value of `agent` in a workflow. A built-in agent's has only lowercase letters. */
  id: string;
  label: string;
  /** For a task's card in the graph. */
  shortLabel: string;
  /** The name of a codicon. */
  icon: string;
  /** The name of the program on PATH, or its path. */
  executable: string;
  /** Where its own installer puts it, below the home folder. */
  installFolders: readonly string[];
  /** The editor extension that has a copy of the program, and a glob for its folder in there. */
  extension?: { id: string; folder: string };
  installRemedy: string;
  /** Null if Plait knows nothing of the program. */
  versions: AgentVersions | null;
  modes: AgentModes;
  /** The fields that reach the program. */
  takes: readonly ('mode' | 'model' | 'effort')[];
  /** The values to offer for `effort`. Others are passed on too. */
  efforts: readonly string[];
  /** What it tells of a session's usage: the tokens, or also their cost. Plait knows no prices. */
  reports: 'nothing' | 'tokens' | 'cost';
}

export interface AgentVersions {
  /** The oldest release that Plait works with, found by trying them. */
  minimum: string;
  tested: string;
  updateRemedy: string;
}

/** An agent whose own records Plait reads. It has a folder of its name, with a driver. */
export interface NativeDescriptor extends AgentDescriptor {
  versions: AgentVersions;
  loginRemedy: string;
  /** The variables that a session sets for its commands, which must not reach another session. */
  sessionVariables: RegExp;
  /**
   * Its uncommitted settings, below the top of the checkout, where it does not find them from a
   * worktree by itself. Each worktree gets a copy.
   */
  localSettings?(platform: string): readonly string[];
  mcp: McpSupport;
}

/** An agent of which Plait sees only the terminal and the exit code: a preset, or a declared one. */
export interface CommandDescriptor extends AgentDescriptor {
  doneWhen: DoneWhen;
  commandLine(launch: CommandLaunch): string[];
  /** What it needs in its environment besides. */
  variables?(launch: CommandLaunch): Record<string, string>;
  /** What it prints when it lacks an approval that it cannot ask for. It may still exit with 0. */
  refusal?: RegExp;
  /** What it prints after its last message. */
  footer?: RegExp;
}

export const DONE_WHEN = ['exit', 'finish'] as const;
export type DoneWhen = (typeof DONE_WHEN)[number];

export interface CommandLaunch {
  prompt: string;
  /** Set if the prompt only points to a file in this folder. */
  promptFolder: string | null;
  mode: string | null;
  model: string | null;
  effort: string | null;
  /** Whether its output is to end with its answer, and nothing after that. */
  isQuestion: boolean;
}

export interface AgentModes {
  /** The modes to offer, the most careful first. Each says what the agent may do without asking. */
  choices: Readonly<Record<string, string>>;
  /** Every mode that is one word, in its usual spelling. */
  words: readonly string[];
  /** The most careful mode that lets the agent write files without asking. Null if it needs none. */
  editing: string | null;
  /** Why the agent cannot start in `mode`, with the remedy. Null if it can. */
  problem(mode: string): string | null;
  isFullAccess(mode: string): boolean;
}

/** How Plait's MCP server gets into the user's own sessions. */
interface McpSupport {
  /** The arguments with which `mcp add` and `mcp remove` apply to every repository. */
  scope: readonly string[];
  /** Whether `mcp add` replaces a server of the same name. If not, it fails. */
  overwrites: boolean;
  /** Starts an interactive session that has the server for this launch only. */
  sessionArguments(session: ToolSession): string[];
}

export interface ToolSession {
  server: ToolServer;
  /** The tools that need no approval. */
  approved: string[];
  /** Must begin with ordinary words. */
  prompt: string;
}

/** A stdio MCP server of Plait's own. Its tools need no approval, so none may execute anything. */
export interface ToolServer {
  /** Letters only. */
  name: string;
  command: string;
  args: string[];
  env: Readonly<Record<string, string>>;
}
