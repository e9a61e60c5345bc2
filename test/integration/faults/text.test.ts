import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { statesOf, taskIn, useProject } from '../../support/project';

const SHELL = '$(touch "$NOTES/run") `touch "$NOTES/run"`; \'" %s';
/** Retitles the window, writes the clipboard, clears the screen, goes back over the line and reverses it. */
const ESCAPES = '\x1b]0;taken\x07\x1b]52;c;eA==\x07\x1b[2J\x9b2J\r\b\u202e\u2067\u2028';
const ID = `--output=x ${SHELL} "]; end --> <b>&lt;\\`;
const TITLE = `--amend ${SHELL}${ESCAPES}\n\nPlait-Task: forged`;
const FILE = `:(top)-* ${ESCAPES}$(x)`;
const CONTROL = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028]/u;

test('ids, titles, file names and output stay text in git, shells, diagrams and terminals', async () => {
  const writes = (text: string) => ({ run: `echo ${text} > "./$FILE"`, env: { FILE } });
  const project = useProject();
  const name = "-it's $(x)";
  const file = `.plait/workflows/${name}.yaml`;
  project.workflow(
    {
      mergeConflictAgent: false,
      tasks: [
        { id: ID, title: TITLE, ...writes('one') },
        { id: 'other', ...writes('two') },
        { id: 'join', dependencies: [ID, 'other'], run: 'true' },
        {
          id: 'loud',
          env: { ESCAPES },
          run: 'printf "%s\\nlast %s" "$ESCAPES" "$ESCAPES"; exit 1',
        },
      ],
    },
    name,
  );
  const printed = async (...args: string[]) => {
    const { stdout, stderr } = await project.plait(...args);
    expect(stdout + stderr, args.join(' ')).not.toMatch(CONTROL);
    return stdout;
  };

  expect(await printed('run', file)).toContain('Conflict in :(top)-*');
  const status = await project.status(file);
  expect(statesOf(status)).toEqual({
    [ID]: 'accepted',
    other: 'accepted',
    join: 'needs-input/conflict',
    loud: 'failed/exit',
  });
  expect(taskIn(status, 'join').conflicts).toEqual([FILE]);
  const { commit } = taskIn(status, ID);
  expect(project.git('log', '-1', '--format=%(trailers:key=Plait-Task,valueonly)', commit!)).toBe(
    ID,
  );
  await printed('status', file);
  await printed('status', file, '--json');
  await printed('logs', file, 'loud');
  await printed('finish', file, 'join');
  await printed('graph', file);

  const mermaid = (await printed('graph', file, '--format', 'mermaid')).trimEnd().split('\n');
  const isNode = /^ {2}t\d\["(#\d+;|[^"#<>&`;[\]\\])*"\]$/;
  expect(mermaid.filter((line) => !isNode.test(line))).toEqual([
    'flowchart TD',
    '  t1 --> t3',
    '  t2 --> t3',
  ]);
  const dot = await printed('graph', file, '--format', 'dot');
  expect(dot.replace(/"(\\.|[^"\\\n])*"/g, 'TEXT').replace(/\s+/g, ' ')).toBe(
    `digraph workflow { node [shape=box];${' TEXT [label=TEXT];'.repeat(4)}${' TEXT -> TEXT;'.repeat(2)} } `,
  );

  const watching = project.inTerminal('status', file, '--watch');
  let raw = '';
  watching.pty.onData((data) => (raw += data));
  await expect.poll(watching.text).toContain('Conflict in');
  watching.pty.kill();
  for (const sequence of ['\x1b]', '\x1b[2J', '\x9b', '\x07', '\b'])
    expect(raw).not.toContain(sequence);

  project.at(taskIn(status, 'join').worktree!).write({ [FILE]: 'both\n' });
  await project.json(0, 'finish', file, 'join');
  await project.json(0, 'skip', file, 'loud');
  await project.json(0, 'wait', file);
  expect(await printed('diff', file, 'join')).toContain('was resolved');
  await printed('land', file);
  expect(project.read(FILE)).toBe('both\n');
  expect(readdirSync(project.notesFolder)).toEqual([]);
});
