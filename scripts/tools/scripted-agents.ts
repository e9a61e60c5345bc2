import { once } from 'node:events';
import { mkdir, realpath } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import which from 'which';
import { currentEnvironment } from '../../src/common/environment';
import { claudeModel } from './models/claude-model';
import { codexModel } from './models/codex-model';
import { geminiModel } from './models/gemini-model';
import { presetVariables } from './models/preset-settings';
import type { Answer, ModelRequest, Script } from './models/scripted-model';
import { installPinnedAgents, PRESET_AGENTS } from './pinned-agents';
import { systemEnvironment } from './system-environment';

export type { ModelRequest, Script };

export interface ScriptedAgents {
  /** A complete environment, with nothing of the caller's in it. */
  env: Record<string, string>;
  /** What the script has been asked, in order. */
  requests: ModelRequest[];
  close(): Promise<void>;
}

const models = [claudeModel, codexModel, geminiModel];

/** Serves every agent's model on 127.0.0.1, and sets up `home` for the pinned programs. */
export async function startScriptedAgents(options: {
  home: string;
  /** Repositories that raise no trust dialog. */
  trusted: string[];
  script: Script;
  /** A folder that pins other releases of the agents. */
  programs?: string;
  /** For agents on another machine: the port to serve on, and the address under which they reach it. */
  remote?: { port: number; url: string };
}): Promise<ScriptedAgents> {
  const { home } = options;
  const env = await bareEnvironment(home, await installPinnedAgents(options.programs));
  const trusted = await Promise.all(options.trusted.map((path) => realpath(path)));
  const requests: ModelRequest[] = [];
  const script: Script = (request) => {
    requests.push(request);
    return options.script(request);
  };
  const server = createServer((request, response) => {
    void answer(request, script).then((outcome) => send(outcome, response));
  });
  await once(server.listen(options.remote?.port ?? 0, '127.0.0.1'), 'listening');
  const url = options.remote?.url ?? `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const model of [claudeModel, codexModel])
    Object.assign(env, await model.configure({ home, url, trusted }));
  if (options.programs === PRESET_AGENTS)
    Object.assign(env, presetVariables(url), await geminiModel.configure({ home, url, trusted }));
  return {
    env,
    requests,
    async close() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function bareEnvironment(home: string, bin: string): Promise<Record<string, string>> {
  // On Windows, Claude Code finds its shell beside git.
  const shell = process.platform === 'win32' ? null : await which('bash');
  const tools = [process.execPath, await which('git'), shell ?? []].flat().map(dirname);
  const temporary = join(home, 'tmp');
  await mkdir(temporary, { recursive: true });
  const places = { home, temporary, folders: [bin, ...tools] };
  return {
    ...systemEnvironment(process.platform, places, currentEnvironment()),
    ...(shell && { SHELL: shell }),
  };
}

async function answer(request: IncomingMessage, script: Script): Promise<Answer> {
  const model = models.find(({ path }) => path === request.url?.split('?')[0]);
  if (!model) return { status: 404, json: {} };
  try {
    return await model.answer(await json(request), request.headers, script);
  } catch (error) {
    return { status: 400, json: { error: { message: `The script failed: ${String(error)}` } } };
  }
}

function send(outcome: Answer, response: ServerResponse): void {
  if ('events' in outcome) {
    const lines = outcome.events.map((e) => `event: ${e.type}\ndata: ${JSON.stringify(e)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(lines.join(''));
  } else if ('data' in outcome) {
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify(outcome.data)}\n\n`);
  } else {
    response
      .writeHead(outcome.status, { 'content-type': 'application/json', ...outcome.headers })
      .end(JSON.stringify(outcome.json));
  }
}
