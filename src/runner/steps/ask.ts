import { readVerdict, readVerdictInOutput } from '../../agents/session/closing-line';
import type { Rev } from '../../common/revisions';
import { printable } from '../../common/words';
import type { AgentSession } from '../../engine/attempt';
import type { Answer } from '../../engine/model';
import type { Outcome } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import type { WorkspaceSettings } from '../../plan/spec';
import { isNative, labelOf, type AgentChoice } from '../../workflow/model';
import type { StepContext } from './context';
import { interruptedQuestionPrompt } from './review-prompts';
import { outcomeOf, runSession } from './session';
import { placeFor } from './workspace';

/** Something that an agent is asked about results, which it must not change. */
interface Question {
  key: string;
  agent: AgentChoice;
  verdicts: readonly string[];
  /** The task in whose name it is asked, with its sessions so far. */
  task: string;
  sessions: readonly AgentSession[];
  /** What the agent's workspace holds. */
  start: Rev;
  workspace: WorkspaceSettings;
  cwd?: string;
  stage: 'check' | 'judge';
  /** With the commits that it names. */
  prompt(): Promise<{ text: string; revisions: string[] }>;
}

/** Asks in a workspace of its own, unless the run has a verdict. An `Outcome` tells why there is none. */
export function ask(question: Question, context: StepContext): Promise<Answer | Outcome> {
  return context.askOnce(question.key, async () => {
    const earlier = question.sessions.findLast(
      (it) => it.question === question.key && it.id !== null,
    );
    const place = {
      ...placeFor(question.task, question.start, context),
      prefer: earlier?.cwd ?? undefined,
    };
    const workspace = await context.reviewers.open({ ...question.workspace, ...place }, context);
    try {
      return await workspace.undoingWrites(() => askIn(workspace, question, earlier, context));
    } finally {
      await context.reviewers.release(workspace.ref);
    }
  });
}

async function askIn(
  workspace: Workspace,
  question: Question,
  earlier: AgentSession | undefined,
  context: StepContext,
): Promise<Answer | Outcome> {
  const { key, agent, verdicts, task, stage } = question;
  const { text: prompt, revisions } = await question.prompt();
  const order = {
    revisions,
    agent,
    name: `@question ${task}`,
    toolServers: [],
    statusNote: false,
    question: { key, verdicts },
    cwd: question.cwd,
  };
  context.show({ stage });
  const goOn = interruptedQuestionPrompt(workspace.path, verdicts);
  let end =
    earlier &&
    (await runSession(context, workspace, { ...order, prompt: goOn, resume: earlier.id }));
  if (!end || end.kind === 'unknown-session') {
    end = await runSession(context, workspace, { ...order, prompt, resume: null });
  }
  if (end.kind !== 'finished') return outcomeOf(end, agent);

  const message = end.lastMessage ?? '';
  const read = isNative(agent.agent) ? readVerdict : readVerdictInOutput;
  const answer = { verdict: read(message, verdicts), message };
  context.report({ type: 'answered', question: key, answer });
  // A full-screen program takes its words with it.
  context.terminal().print(printable(`${labelOf(agent.agent)} said:\n${message}`));
  return answer;
}
