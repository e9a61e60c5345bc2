import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Reply } from '../replies';
import type { Answer, ScriptedModel } from './scripted-model';

interface Body {
  contents: { role: string; parts: { text?: string; functionResponse?: object }[] }[];
}

const MODEL = 'gemini-2.5-pro';

/** As much of the Gemini API as Gemini CLI needs for one prompt. */
export const geminiModel: ScriptedModel = {
  path: `/v1beta/models/${MODEL}:streamGenerateContent`,

  async answer(json, _headers, script) {
    const { contents } = json as Body;
    // Before the prompt comes the program's own description of the folder.
    const answered = contents.findIndex(({ role }) => role === 'model');
    const [prompt = '', latest = prompt] = [contents.at(Math.max(answered, 0) - 1), contents.at(-1)]
      .map((message) => message?.parts.at(-1))
      .map((part) => part?.text ?? JSON.stringify(part?.functionResponse));
    const reply = await script({
      agent: 'gemini',
      prompt,
      latest,
      whole: JSON.stringify(contents),
      turn: contents.filter(({ role }) => role === 'model').length,
      subagent: false,
      sessionId: '',
      model: MODEL,
      effort: null,
    });
    return encode(reply);
  },

  async configure({ home, url }) {
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
    };
    await mkdir(join(home, '.gemini'), { recursive: true });
    await writeFile(join(home, '.gemini', 'settings.json'), JSON.stringify(settings));
    return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'scripted', GEMINI_MODEL: MODEL };
  },
};

function encode(reply: Reply): Answer {
  const message = (part: object): Answer => ({
    data: { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] },
  });
  if (reply.kind === 'say') return message({ text: reply.text });
  if (reply.kind === 'tool')
    return message({ functionCall: { name: reply.name, args: reply.input } });
  if (reply.kind !== 'error') throw new Error(`Gemini's model has no reply of kind ${reply.kind}.`);
  return { status: reply.status, json: { error: { code: reply.status, message: reply.message } } };
}
