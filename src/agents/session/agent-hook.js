// Usage: agent-hook <log file>. Appends the few fields that Plait needs of the hook event on stdin.
// Plain JavaScript, so that it is the same program beside the source and beside the bundles.
// It prints nothing on stdout: an agent would take that for a decision, or show it to the model.
/* global process, require */
const { appendFileSync } = require('node:fs');
const { json } = require('node:stream/consumers');

const start = (text) => (typeof text === 'string' ? text.slice(0, 300) : undefined);

function recordOf(event) {
  const input = event.tool_input ?? {};
  return {
    event: event.hook_event_name,
    sessionId: event.session_id,
    transcript: event.transcript_path,
    subagent: Boolean(event.agent_id),
    source: start(event.source),
    prompt: start(event.prompt),
    tool: event.tool_name,
    subject: start(input.questions?.[0]?.question ?? input.command ?? input.file_path ?? input.url),
    error: event.error,
    message: event.last_assistant_message,
    backgroundTasks: event.background_tasks?.map((task) => start(task.type) ?? ''),
    wakeUps: event.session_crons?.map((cron) => start(cron.prompt) ?? ''),
  };
}

json(process.stdin)
  .then((event) => appendFileSync(process.argv[2], `${JSON.stringify(recordOf(event))}\n`))
  .catch((error) => {
    process.stderr.write(`Plait could not record a hook event: ${error.message}\n`);
    // Never 2, which would block what the agent is doing.
    process.exitCode = 1;
  });
