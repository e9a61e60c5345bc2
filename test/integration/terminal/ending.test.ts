import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { readLogText } from '../../../src/terminal/log/log-file';
import { psTable } from '../../../src/terminal/processes/command-tables';
import { env, eventually, isAlive, openTerminal, scratchFolder } from './rig';

const modules = join(projectRoot, 'node_modules');
let runner: string;

beforeAll(async () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'plait-small-runner-')));
  runner = join(folder, 'runner.js');
  await build({
    entryPoints: [join(__dirname, 'small-runner.ts')],
    outfile: runner,
    bundle: true,
    platform: 'node',
    external: ['node-pty'],
  });
  return () => rmSync(folder, { recursive: true });
});

const setsid = `perl -MPOSIX -e 'setsid; exec @ARGV'`;
/** Starts a long sleep through `wrapper`, and waits until it has printed its pid. */
const sleeper = (wrapper: string, name: string) =>
  `${wrapper} /bin/sh -c 'echo $$ >${name}; exec sleep 600' </dev/null >/dev/null 2>&1 &
  until test -s ${name}; do sleep 0.01; done; echo pid $(cat ${name})`;
const pidsIn = (text: string) => Array.from(text.matchAll(/pid (\d+)/g), ([, pid]) => Number(pid));

describe.each([
  ['this system’s list of processes', undefined],
  ['the list from ps', psTable],
])('with %s', (_, table) => {
  test('an exit ends all that was started, and nothing of another terminal', async () => {
    const { run, folder } = openTerminal(scratchFolder(), table);
    const bystander = openTerminal().start('sleep 600');
    const { output } = await run(
      [
        sleeper('nohup', 'a'),
        sleeper(setsid, 'b'),
        `(${sleeper(setsid, 'c')})`,
        `(${sleeper('env -i nohup', 'd')})`,
      ].join('\n'),
    );
    expect(pidsIn(output).map(isAlive)).toEqual([false, false, false, false]);
    expect(isAlive(bystander.pid)).toBe(true);
    expect(readdirSync(join(folder, 'ledger'))).toEqual([]);
  });

  test('ending finds a child with neither session nor tag, and lets the process clean up', async () => {
    const { start, shows } = openTerminal(scratchFolder(), table);
    const process = start(
      `trap 'sleep 0.1 && echo cleaned; exit 7' TERM; ${sleeper(`env -i ${setsid}`, 'a')}; wait`,
    );
    await shows('pid');
    await process.end();
    const { code, output } = await process.exited;
    expect([code, pidsIn(output).map(isAlive)]).toEqual([7, [false]]);
    expect(output).toContain('cleaned');
  });
});

test('a daemon that is still detaching at the exit is found', async () => {
  const { run } = openTerminal();
  for (let round = 0; round < 15; round++) {
    const { output } = await run(
      `trap '' HUP; ${setsid} sleep 600 & echo pid $!; sleep 0.00${round}`,
    );
    expect(pidsIn(output).map(isAlive)).toEqual([false]);
  }
});

test('closing forces what ignores the polite signal', async () => {
  const { terminal, start, shows } = openTerminal();
  const { exited } = start(`trap '' TERM HUP; ${sleeper('', 'a')}; wait`);
  await shows('pid');
  await terminal.close();
  const { signal, output } = await exited;
  expect([signal, pidsIn(output).map(isAlive)]).toEqual([9, [false]]);
});

test('a process is ended even when the system will not list processes', async () => {
  const broken = { ...psTable, list: () => Promise.reject(new Error('no ps')) };
  const { start, shows } = openTerminal(scratchFolder(), broken);
  const process = start('exec sleep 600');
  await process.end();
  expect(isAlive(process.pid)).toBe(false);
  await shows('could not look for processes left running: no ps');
});

test('a Plait inside a task hides nothing from the outer one', async () => {
  const { folder, run } = openTerminal();
  mkdirSync(join(folder, 'inner'));
  writeFileSync(join(folder, 'script'), `${sleeper(setsid, '../a')}; kill -9 $PPID`);
  const { output } = await run(
    `NODE_PATH='${modules}' "$NODE" '${runner}' "$PWD/inner" "$(cat script)"; echo pid $(cat a)`,
  );
  expect(pidsIn(output).map(isAlive)).toEqual([false]);
});

describe('after a runner is killed', () => {
  async function crash(script: string) {
    const rig = openTerminal();
    const child = spawn(process.execPath, [runner, rig.folder, `${script}; printf last; wait`], {
      env: { ...env, NODE_PATH: modules, TOKEN: 'a-secret-value' },
    });
    await eventually(() => readLogText(rig.logFile)).toMatch(/last\n$/);
    child.kill('SIGKILL');
    await once(child, 'exit');
    const [tag] = readdirSync(join(rig.folder, 'ledger'));
    const record = join(rig.folder, 'ledger', tag!);
    return { ...rig, tag: tag!, record, pids: pidsIn(await readLogText(rig.logFile)) };
  }

  test('the log has its last screen, and the next runner ends what it left', async () => {
    const { ledger, record, pids, start } = await crash(
      [sleeper('nohup', 'a'), `(${sleeper(setsid, 'b')})`, sleeper('env -i nohup', 'c')].join('\n'),
    );
    expect(readFileSync(record, 'utf8')).not.toContain('secret');
    expect(pids.map(isAlive)).toEqual([true, true, true]);
    const own = start('sleep 600');
    await ledger.endLeftovers();
    expect([...pids, own.pid].map(isAlive)).toEqual([false, false, false, true]);
  });

  test('the next runner ends a daemon that has neither tag, parent nor session', async () => {
    const { ledger, pids } = await crash(`(${sleeper(`env -i ${setsid}`, 'a')}); sleep 600 & :`);
    expect(pids.map(isAlive)).toEqual([true]);
    await ledger.endLeftovers();
    expect(pids.map(isAlive)).toEqual([false]);
  });

  test('a process that now has the recorded pid is left alone', async () => {
    const { ledger, record, pids } = await crash(sleeper('nohup', 'a'));
    const unrelated = spawn('sleep', ['600'], { detached: true });
    onTestFinished(() => void unrelated.kill());
    const text = readFileSync(record, 'utf8');
    writeFileSync(record, text.replace(/\n\d+ /, `\n${unrelated.pid} `));
    await ledger.endLeftovers();
    expect([...pids, unrelated.pid!].map(isAlive)).toEqual([false, true]);
  });

  test('a runner started by a leftover process ends the others, even from an empty record', async () => {
    const { folder, tag, record, pids } = await crash(sleeper('nohup', 'a'));
    writeFileSync(record, '');
    const { stdout } = await promisify(execFile)(process.execPath, [runner, folder, 'true'], {
      env: { ...env, NODE_PATH: modules, PLAIT_PROCESS_TAGS: tag },
    });
    expect([JSON.parse(stdout).code, pids.map(isAlive)]).toEqual([0, [false]]);
  });
});

test.each([0, 8])('a disk with room for %i blocks a file stops no task', async (blocks) => {
  const { stdout } = await promisify(execFile)(
    '/bin/sh',
    ['-c', `ulimit -f ${blocks}; exec "$NODE" "$@"`, 'sh', runner, scratchFolder(), 'seq 20000'],
    { env: { ...env, NODE_PATH: modules } },
  );
  expect(JSON.parse(stdout)).toMatchObject({ code: 0, output: expect.stringMatching(/20000\n$/) });
});
