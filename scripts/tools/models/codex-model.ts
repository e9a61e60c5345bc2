import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { apiError, say, type Reply } from '../replies';
import { TOKENS_PER_REPLY, type Answer, type ScriptedModel } from './scripted-model';

type Content = string | { text?: string; encrypted_content?: string }[];

interface Item {
  type: string;
  role?: string;
  content?: Content;
  output?: Content;
}

interface Body {
  model: string;
  input: Item[];
  reasoning?: { effort?: string };
  text?: { format?: { schema?: object } };
}

/** What Codex itself says in the user's name. */
const CONTEXT =
  /^(<(environment_context|turn_aborted|user_instructions)>|# AGENTS\.md|Message Type: NEW_TASK)/;

/** The reviewing agent of the `auto` mode allows whatever it is asked. */
const REVIEW = JSON.stringify({
  risk_level: 'low',
  user_authorization: 'high',
  outcome: 'allow',
  rationale: 'It is scripted.',
});

/** As much of the OpenAI Responses API as Codex needs. */
export const codexModel: ScriptedModel = {
  path: '/v1/responses',

  async answer(json, headers, script) {
    const { model, input, reasoning, text } = json as Body;
    if (headers['x-openai-subagent'] === 'guardian') return encode(say(REVIEW));
    if (text?.format?.schema) return encode(say('{"title":"Scripted session"}'));
    const reply = await script({
      agent: 'codex',
      prompt: input.flatMap(textsToModel)[0] ?? '',
      latest: input
        .slice(input.findLastIndex(isFromModel) + 1)
        .flatMap(textsToModel)
        .join('\n'),
      whole: JSON.stringify(input.filter(({ type }) => type !== 'additional_tools')),
      turn: input.filter(isFromModel).length,
      subagent: 'x-openai-subagent' in headers,
      sessionId: String(headers['session-id']),
      model,
      effort: reasoning?.effort ?? null,
    });
    return encode(reply);
  },

  async configure({ home, url, trusted }) {
    const folder = join(home, '.codex');
    const lines = [
      'model_provider = "scripted"',
      'check_for_update_on_startup = false',
      'analytics.enabled = false',
      'feedback.enabled = false',
      // Otherwise it unpacks its sample skills into each new home.
      'skills.bundled.enabled = false',
      '[features]',
      'plugins = false',
      'apps = false',
      'daemon_updates = false',
      'default_mode_request_user_input = true',
      '[model_providers.scripted]',
      'name = "Scripted model"',
      `base_url = "${url}/v1"`,
      'wire_api = "responses"',
      'request_max_retries = 0',
      'stream_max_retries = 0',
      ...trusted.flatMap((path) => [
        `[projects.${JSON.stringify(path)}]`,
        'trust_level = "trusted"',
      ]),
      '[tui]',
      'show_tooltips = false',
      'screen_reader_detection_done = true',
    ];
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, 'config.toml'), `${lines.join('\n')}\n`);
    return { CODEX_HOME: folder };
  },
};

function isFromModel({ role, type }: Item): boolean {
  return role === 'assistant' || type === 'function_call' || type === 'custom_tool_call';
}

function textsToModel(item: Item): string[] {
  if (isFromModel(item) || item.role === 'developer') return [];
  const content = item.output ?? item.content ?? [];
  const texts =
    typeof content === 'string'
      ? [content]
      : content.flatMap((part) => part.text ?? part.encrypted_content ?? []);
  return texts.filter((text) => !CONTEXT.test(text));
}

function encode(reply: Reply): Answer {
  switch (reply.kind) {
    case 'say':
      return response({
        type: 'message',
        role: 'assistant',
        phase: 'final_answer',
        content: [{ type: 'output_text', text: reply.text }],
      });
    case 'write-file': {
      const lines = reply.content.replace(/\n$/, '').split('\n');
      const added = lines.map((line) => `+${line}\n`).join('');
      return call(
        'apply_patch',
        `*** Begin Patch\n*** Add File: ${reply.path}\n${added}*** End Patch`,
      );
    }
    case 'shell':
      return call('exec_command', {
        cmd: reply.command,
        yield_time_ms: reply.manner === 'background' ? 250 : 30_000,
        ...(reply.manner === 'approval' && {
          sandbox_permissions: 'require_escalated',
          justification: 'This command needs approval.',
        }),
      });
    case 'subagent':
      return call('collaboration.spawn_agent', {
        task_name: `helper_${Date.now()}`,
        message: reply.prompt,
        fork_turns: 'none',
      });
    case 'question': {
      const options = reply.options.map((label) => ({ label, description: label }));
      return call('request_user_input', {
        questions: [{ id: 'choice', header: 'Choice', question: reply.question, options }],
      });
    }
    case 'tool':
      return call(reply.name, reply.input);
    case 'error':
      return { status: reply.status, json: { error: { message: reply.message } } };
    case 'limit': {
      if (reply.resetsAt === null) return encode(apiError(429, 'Too many requests'));
      const reset = Math.ceil(reply.resetsAt / 1000);
      return {
        status: 429,
        headers: {
          'x-codex-primary-used-percent': '100',
          'x-codex-primary-window-minutes': '300',
          'x-codex-primary-reset-at': String(reset),
        },
        json: { error: { type: 'usage_limit_reached', resets_at: reset } },
      };
    }
  }
}

/** `tool` is a name, or a namespace and a name with a dot between them. */
function call(tool: string, input: object | string): Answer {
  const [name, namespace] = tool.split('.').reverse();
  const item =
    typeof input === 'string'
      ? { type: 'custom_tool_call', input }
      : { type: 'function_call', arguments: JSON.stringify(input) };
  return response({ ...item, call_id: randomUUID(), name, namespace });
}

function response(item: object): Answer {
  const { input, cached, output } = TOKENS_PER_REPLY;
  const id = `resp_${randomUUID()}`;
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: output,
    total_tokens: input + output,
  };
  return {
    events: [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ],
  };
}
