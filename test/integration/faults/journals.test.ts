import { mkdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withNewChecksums } from '../../../scripts/tools/run-fixture';
import { limitFileSize } from '../../support/full-disk';
import { statesOf, useProject, writer, type Project } from '../../support/project';
import { fixturesOf, restoreRun } from '../../support/stored-run';

const journalOf = (project: Project, run: number) =>
  join(project.path, `.git/plait/runs/flow/${run}/journal.jsonl`);

/** Both runs are done, so either could land. No runner is alive. */
async function twoRuns() {
  const project = useProject({ tasks: [writer('a')] });
  await project.run();
  await project.run(0, '--fresh');
  await project.plait('shutdown');
  return {
    project,
    file: journalOf(project, 2),
    whole: readFileSync(journalOf(project, 2), 'utf8'),
  };
}

/** Gives the journal each text in turn, and expects every command to refuse and leave it alone. */
async function expectRefusals(
  project: Project,
  file: string,
  texts: Record<string, string>,
  error: object,
) {
  const head = project.git('rev-parse', 'HEAD');
  for (const [kind, text] of Object.entries(texts)) {
    writeFileSync(file, text);
    for (const command of ['status', 'land', 'run']) {
      const { code, stdout } = await project.plait(command, 'flow', '--json');
      expect({ code, ...JSON.parse(stdout) }, `${command}, ${kind}`).toMatchObject({
        code: 1,
        error,
      });
    }
    await project.plait('shutdown');
    expect(readFileSync(file, 'utf8'), kind).toBe(text);
  }
  expect(project.git('rev-parse', 'HEAD')).toBe(head);
}

test('a latest journal with no whole line is damaged, and no earlier run stands in', async () => {
  const { project, file, whole } = await twoRuns();
  const texts = {
    empty: '',
    'cut in its first line': whole.slice(0, 40),
    'no line break': whole.slice(0, whole.indexOf('\n')),
    zeroed: '\0'.repeat(whole.length),
  };

  const error = { code: 'journal-damaged', message: expect.stringContaining(file) };
  await expectRefusals(project, file, texts, error);

  expect((await project.json(0, 'status', 'flow', '--run', '1')).state).toBe('done');
  expect(await project.run(0, '--fresh')).toMatchObject({ runNumber: 3, state: 'done' });
});

test('a run folder with no journal never began, unless a task has left a log in it', async () => {
  const project = useProject({ tasks: [writer('a')] });
  await project.run();
  await project.plait('shutdown');
  mkdirSync(join(project.path, '.git/plait/runs/flow/2/logs'), { recursive: true });
  expect(await project.status()).toMatchObject({ runNumber: 1, state: 'done' });

  await project.plait('shutdown');
  project.write({ '.git/plait/runs/flow/2/logs/a.log': 'Output.\n' });
  expect((await project.refusal(1, 'status', 'flow')).code).toBe('journal-damaged');
});

test('a journal of a later Plait asks for an update, whatever else it holds', async () => {
  const { project, file, whole } = await twoRuns();
  const unknownEvent = '{"at":1,"events":[{"type":"from-the-future"}],"crc":0}\n';
  const later = whole.replace(/^\{"format":\d+/, '{"format":99');
  const texts = {
    'unknown events': withNewChecksums(later + unknownEvent),
    'other checksums': later,
    'another header': '{"format":99}\n\u0001\u0002 no JSON\n',
    'no line break': '{"format":99,"events":[]}',
    'another framing': '{"format":99,"events":[]} 1a2b3c4d\n{"events":[]} 5e6f7a8b\n',
    'one document on many lines': '{"format":99,\n"events":[\n]}\n',
    // Its checksum is right, so a Plait wrote it.
    'an unknown event in a known format': withNewChecksums(whole + unknownEvent),
  };

  const error = { code: 'journal-version', remedy: expect.stringContaining('Update Plait') };
  await expectRefusals(project, file, texts, error);
});

test('a journal that is damaged while its runner lives is written again', async () => {
  const replace = (file: string, text: string) => {
    writeFileSync(`${file}.new`, text);
    renameSync(`${file}.new`, file);
  };
  const damages: Record<string, (file: string, text: string) => void> = {
    cut: (file, text) => truncateSync(file, text.length >> 1),
    'cut-at-a-line': (file, text) => truncateSync(file, text.indexOf('\n') + 1),
    emptied: (file) => truncateSync(file),
    deleted: (file) => rmSync(file),
    'replaced-by-as-much': (file, text) => replace(file, 'x'.repeat(text.length)),
    'overwritten-by-more': (file, text) => writeFileSync(file, 'x\n'.repeat(text.length)),
  };
  const ids = Object.keys(damages);
  const project = useProject({ tasks: ids.map((id) => writer(id, [], { review: true })) });
  await project.run(3);
  const file = journalOf(project, 1);

  for (const [id, damage] of Object.entries(damages)) {
    damage(file, readFileSync(file, 'utf8'));
    const status = await project.decide(id === ids.at(-1) ? 0 : 3, 'accept', id);
    await project.plait('shutdown');

    expect(readFileSync(file).includes(0), id).toBe(false);
    expect(await project.status(), id).toEqual(status);
    expect(statesOf(status)[id]).toBe('accepted');
  }
  expect(project.notes()).toHaveLength(ids.length);
});

describe('a journal of format 1', () => {
  const scenarios = ['mid-session-codex', 'open-conflict', 'restoring', 'board', 'decisions'];
  const isFormat1 = (name: string) => name.startsWith('0.1.0-');

  test.each(scenarios.flatMap(fixturesOf).filter(isFormat1))(
    'is kept beside the new one, which holds the same run: %s',
    async (name) => {
      const project = useProject();
      const { status, journal, folder } = restoreRun(project, name);

      const stopped = await project.json(0, 'stop', status.workflow);
      await project.plait('shutdown');

      expect(folder.read('journal.jsonl')).toMatch(/^\{"format":2,/);
      expect(folder.read('journal.v1.jsonl')).toBe(journal);
      folder.write({ 'journal.v1.jsonl': null });
      expect(await project.status(status.workflow)).toEqual(stopped);
    },
  );

  test('goes on after a crash in its last line and another in its conversion', async () => {
    const project = useProject();
    const { journal, folder } = restoreRun(project, '0.1.0-shared-workspace');
    const torn = `${journal}{"at":1,"eve`;
    folder.write({ 'journal.jsonl': torn, 'journal.v1.jsonl': journal.slice(0, 100) });

    await project.decide(0, 'accept', 'reviewed');
    await project.plait('shutdown');

    expect((await project.status()).state).toBe('done');
    expect([journal, torn]).toContain(folder.read('journal.v1.jsonl'));
  });

  test('stays whole if the disk is full when it is converted', async () => {
    const project = useProject().withRunnerProcess();
    const { journal, folder } = restoreRun(project, '0.1.0-shared-workspace');
    const runner = await project.runnerPid();

    limitFileSize(runner, 1000);
    const { code } = await project.refusal(1, 'accept', 'flow', 'reviewed');
    limitFileSize(runner, 'unlimited');

    expect(code).toBe('journal-unwritable');
    expect(folder.read('journal.jsonl')).toBe(journal);
    await project.decide(0, 'accept', 'reviewed');
    expect(folder.read('journal.v1.jsonl')).toBe(journal);
  });
});
