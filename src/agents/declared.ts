import { fillPrompt } from '../workflow/expressions';
import type { CommandDescriptor, DoneWhen } from './descriptor';

/** An entry of a workflow's `agents`. */
export interface AgentDeclaration {
  /** The program and its arguments, with `${{ prompt }}` in some of them. */
  command: string[];
  doneWhen: DoneWhen;
}

export function declaredAgent(name: string, declaration: AgentDeclaration): CommandDescriptor {
  const [program = '', ...args] = declaration.command;
  return {
    id: name,
    label: name,
    shortLabel: name,
    icon: 'sparkle',
    executable: fillPrompt(program, ''),
    installFolders: [],
    installRemedy: `Install it, or correct the command of ${name} under "agents".`,
    versions: null,
    modes: {
      choices: {},
      words: [],
      editing: null,
      problem: () => null,
      isFullAccess: () => false,
    },
    takes: [],
    efforts: [],
    reports: 'nothing',
    doneWhen: declaration.doneWhen,
    commandLine: ({ prompt }) =>
      args.map((written, at) => {
        const filled = fillPrompt(written, prompt);
        const looksLikeOption = filled.startsWith('-') && !fillPrompt(written, ' ').startsWith('-');
        return looksLikeOption && args[at - 1] !== '--' ? ` ${filled}` : filled;
      }),
  };
}
