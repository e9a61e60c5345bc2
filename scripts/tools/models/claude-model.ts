import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { say, type Reply } from '../replies';
import { TOKENS_PER_REPLY, type Answer, type ScriptedModel } from './scripted-model';

type Content = string | { type: string; text?: string; content?: Content }[];

interface Body {
  model: string;
  stream?: boolean;
  system?: unknown;
  tools?: unknown[];
  output_config?: { effort?: string };
  messages: { role: string; content: Content }[];
}

type Block =
  { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: unknown };

/** The scratch settings allow every command but those with this description. */
const NEEDS_APPROVAL = 'Run a command that needs approval';

const HOUSEKEEPING = /\[SUGGESTION MODE|CRITICAL: Respond with TEXT ONLY/;

/** As much of the Anthropic Messages API as Claude Code needs. */
export const claudeModel: ScriptedModel = {
  path: '/v1/messages',

  async answer(json, headers, script) {
    const body = json as Body;
    const said = (messages: Body['messages']): string[] =>
      messages.filter(({ role }) => role === 'user').flatMap(({ content }) => textsOf(content));
    const lastSpoke = body.messages.findLastIndex(({ role }) => role === 'assistant');
    const latest = said(body.messages.slice(lastSpoke + 1)).join('\n');
    if (!body.tools?.length || HOUSEKEEPING.test(latest)) {
      return encode(say('{"title":"Scripted session"}'), body);
    }
    const reply = await script({
      agent: 'claude',
      prompt: said(body.messages)[0] ?? '',
      latest,
      whole: JSON.stringify([body.system, body.messages]),
      turn: body.messages.filter(({ role }) => role === 'assistant').length,
      subagent: 'x-claude-code-agent-id' in headers,
      sessionId: String(headers['x-claude-code-session-id']),
      model: body.model,
      effort: body.output_config?.effort ?? null,
    });
    return encode(reply, body);
  },

  async configure({ home, url, trusted }) {
    const folder = join(home, '.claude');
    const projects = trusted.map((path) => [path, { hasTrustDialogAccepted: true }] as const);
    const state = {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      projects: Object.fromEntries(projects),
    };
    const permissions = {
      defaultMode: 'acceptEdits',
      allow: ['Bash'],
      ask: [`Bash(description:${NEEDS_APPROVAL})`],
    };
    // The scripted model refuses to be a proxy, so nothing reaches a real service.
    const env = { HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' };
    // Otherwise it registers a URL handler in each new home, which takes some ten processes.
    const settings = { permissions, env, disableDeepLinkRegistration: 'disable' };
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, '.claude.json'), JSON.stringify(state));
    await writeFile(join(folder, 'settings.json'), JSON.stringify(settings));
    return {
      CLAUDE_CONFIG_DIR: folder,
      ANTHROPIC_BASE_URL: url,
      // Claude Code learns a limit's reset time only when it has a subscription's token.
      CLAUDE_CODE_OAUTH_TOKEN: 'scripted',
      CLAUDE_CODE_MAX_RETRIES: '1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
      CLAUDE_CODE_AUTO_CONNECT_IDE: 'false',
      CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
    };
  },
};

function textsOf(content: Content = []): string[] {
  const texts =
    typeof content === 'string'
      ? [content]
      : content.flatMap((block) => block.text ?? textsOf(block.content));
  return texts.filter((text) => !text.startsWith('<system-reminder>'));
}

function encode(reply: Reply, body: Body): Answer {
  const use = (name: string, input: unknown): Answer =>
    message({ type: 'tool_use', id: `toolu_${randomUUID()}`, name, input }, body);
  switch (reply.kind) {
    case 'say':
      return message({ type: 'text', text: reply.text }, body);
    case 'write-file':
      return use('Write', { file_path: reply.path, content: reply.content });
    case 'shell':
      return use('Bash', {
        command: reply.command,
        description: reply.manner === 'approval' ? NEEDS_APPROVAL : 'Run a command',
        run_in_background: reply.manner === 'background',
      });
    case 'subagent':
      return use('Agent', {
        description: 'Help out',
        subagent_type: 'general-purpose',
        prompt: reply.prompt,
      });
    case 'question': {
      const options = reply.options.map((label) => ({ label, description: label }));
      return use('AskUserQuestion', {
        questions: [{ question: reply.question, header: 'Choice', multiSelect: false, options }],
      });
    }
    case 'tool':
      return use(reply.name, reply.input);
    case 'error':
      return failure(reply.status, 'api_error', reply.message);
    case 'limit':
      return failure(429, 'rate_limit_error', 'Too many requests', limitHeaders(reply.resetsAt));
  }
}

function limitHeaders(resetsAt: number | null): Record<string, string> {
  if (resetsAt === null) return {};
  return {
    'x-should-retry': 'false',
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-reset': String(Math.ceil(resetsAt / 1000)),
  };
}

function failure(status: number, type: string, text: string, headers = {}): Answer {
  return { status, headers, json: { type: 'error', error: { type, message: text } } };
}

function message(block: Block, { model, stream }: Body): Answer {
  const { input, cached, output } = TOKENS_PER_REPLY;
  const usage = {
    input_tokens: input - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: output,
  };
  const head = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage };
  const end = { stop_reason: block.type === 'text' ? 'end_turn' : 'tool_use', stop_sequence: null };
  if (!stream) return { status: 200, json: { ...head, ...end, content: [block] } };
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return {
    events: [
      { type: 'message_start', message: { ...head, content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: end, usage: { output_tokens: output } },
      { type: 'message_stop' },
    ],
  };
}
