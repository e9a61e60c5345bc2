import type { Job } from '../job';

const TRAILERS = /\n\nPlait-Workflow: .*\nPlait-Task: .*\s*$/;

/**
 * The title, the agent's own commit messages, and Plait's trailers. A result that replaces an
 * earlier one of the same attempt keeps that one's body.
 */
export function resultMessage(job: Job, earlier: string | null, agentMessages: string[]): string {
  const earlierBody = earlier?.replace(TRAILERS, '').replace(/^.*/, '').trim() ?? '';
  const added = agentMessages
    .map((message) => message.trim())
    .filter((message) => !TRAILERS.test(message) && !earlierBody.includes(message));
  const trailers = [
    `Plait-Workflow: ${oneLine(job.run.origin.workflow)}`,
    `Plait-Task: ${oneLine(job.id)}`,
  ].join('\n');
  const parts = [oneLine(job.task().plan.title), earlierBody, ...added, trailers];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

function oneLine(text: string): string {
  return text.replace(/[\s\0]+/g, ' ').trim();
}
