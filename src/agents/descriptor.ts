/**
 * What Plait knows of an agent without running it. Workflow checks and the webview load every
 * descriptor, so a descriptor does no I/O and never imports its driver.
 */
export interface AgentDescriptor {
  /** The value of `agent` in a workflow, and the name of the agent's folder. Lowercase letters. */
  id: string;
  label: string;
  /** For a task's card in the graph. */
  shortLabel: string;
  /** The name of a codicon. */
  icon: string;
  /** The name of the program on PATH. */
  executable: string;
  /** Where its own installer puts it, below the home folder. */
  installFolders: readonly string[];
  testedVersion: string;
  installRemedy: string;
  loginRemedy: string;
  /** The variables that a session sets for its commands, which must not reach another session. */
  sessionVariables: RegExp;
  modes: AgentModes;
  /** The values to offer for `effort`. Others are passed on too. */
  efforts: readonly string[];
  /** Whether it says what a session has cost. Plait knows no prices. */
  reportsCost: boolean;
  mcp: McpSupport;
}

interface AgentModes {
  /** The modes to offer, the most careful first. Each says what the agent may do without asking. */
  choices: Readonly<Record<string, string>>;
  /** Every mode that is one word, in its usual spelling. */
  words: readonly string[];
  /** The most careful mode that lets the agent write files without asking. */
  editing: string;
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
