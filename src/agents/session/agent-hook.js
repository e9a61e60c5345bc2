// Usage: agent-hook <log file> <answers file>. Appends the few fields that Plait needs of the hook
// event on stdin.
// Plain JavaScript, so that it is the same program beside the source and beside the bundles.
// It prints only its two answers: an agent takes stdout for a decision, or shows it to the model.
/* global process, require */
const { appendFileSync, readFileSync } = require('node:fs');
const { resolve } = require('node:path');
const { json } = require('node:stream/consumers');

const [log, answers] = process.argv.slice(2);
const start = (text) => (typeof text === 'string' ? text.slice(0, 300) : undefined);

function recordOf(event) {
  const input = event.tool_input ?? {};
  const edited =
    event.hook_event_name === 'PostToolUse' && (input.file_path ?? input.notebook_path);
  return {
    // Claude Code's status line is no hook, but only there does it tell the cost so far.
    event: event.hook_event_name ?? 'Status',
    costUsd: event.cost?.total_cost_usd,
    sessionId: event.session_id,
    transcript: event.transcript_path,
    subagent: Boolean(event.agent_id),
    source: start(event.source),
    prompt: start(event.prompt),
    tool: event.tool_name,
    subject: start(input.questions?.[0]?.question ?? input.command ?? input.file_path ?? input.url),
    edited: edited ? resolve(event.cwd ?? '', edited) : undefined,
    error: event.error,
    message: event.last_assistant_message,
    backgroundTasks: event.background_tasks?.map((task) => start(task.type) ?? ''),
    backgroundIds: event.background_tasks?.map((task) => start(task.id) ?? ''),
    wakeUps: event.session_crons?.map((cron) => start(cron.prompt) ?? ''),
  };
}

function answerTo(event) {
  const name = event.hook_event_name;
  if (name !== 'SessionStart' && name !== 'WorktreeCreate') return null;
  const { note, worktree } = JSON.parse(readFileSync(answers, 'utf8'));
  if (name === 'WorktreeCreate') return worktree;
  // A session without a transcript is one of Codex's own, for its memories.
  if (!note || event.agent_id || !event.transcript_path || remembers(event, note)) return null;
  return JSON.stringify({ hookSpecificOutput: { hookEventName: name, additionalContext: note } });
}

/** Codex would add the note once more with each resume. */
function remembers({ source, transcript_path }, note) {
  if (source !== 'resume') return false;
  try {
    const transcript = readFileSync(transcript_path);
    return transcript.lastIndexOf(note) > transcript.lastIndexOf('"type":"compacted"');
  } catch {
    return false;
  }
}

json(process.stdin)
  .then((event) => {
    appendFileSync(log, `${JSON.stringify(recordOf(event))}\n`);
    const answer = answerTo(event);
    if (answer) process.stdout.write(`${answer}\n`);
  })
  .catch((error) => {
    process.stderr.write(`Plait could not record a hook event: ${error.message}\n`);
    // Never 2, which would block what the agent is doing.
    process.exitCode = 1;
  });
