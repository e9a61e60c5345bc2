import { execFileSync } from 'node:child_process';
import { test } from 'vitest';
import { useBuiltProject } from '../support/project';
import { compare, reportRatio } from './results';

const READ_ALL = `for (const name of fs.readdirSync('.tasks')) {
  if (name.endsWith('.json')) JSON.parse(fs.readFileSync('.tasks/' + name, 'utf8'));
}`;

test('a cold claim among 10,000 tasks', async () => {
  const project = useBuiltProject();
  for (let id = 1; id <= 10_000; id++) {
    const task = {
      id,
      subject: `Task ${id}`,
      description: 'Do what the subject says.',
      owner: null,
      status: id <= 5000 ? 'completed' : 'pending',
      blockedBy: id > 100 ? [id - 100] : [],
    };
    project.write({ [`.tasks/task_${id}.json`]: JSON.stringify(task, null, 2) });
  }
  const [claim, read] = await compare(
    15,
    () => project.json(0, 'board', 'claim', '--owner', 'bench'),
    () => execFileSync(process.execPath, ['-e', READ_ALL], { cwd: project.path, env: project.env }),
  );
  reportRatio(
    { what: '`board claim` among 10,000 tasks', value: claim! },
    { what: 'reading and parsing the files', value: read! },
    2,
  );
});
