import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say, shell } from '../../scripts/tools/replies';
import { MOCK_PORT, MOCK_URL_FROM_PODS } from '../../scripts/tools/test-cluster';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import type { DoctorReport } from '../../src/protocol/replies';
import { inTurn } from '../agents/rig';
import {
  killRunner,
  labelOf,
  pipeOf,
  placesOf,
  untilWaiting,
  useRemoteAgents,
  WAIT,
} from '../support/containers';
import type { Files } from '../support/git-repository';
import { taskIn, useProject } from '../support/project';
import { kubectl, newNamespace, untilNothingIsLeft, withCluster } from './cluster';

const inPod = (more: object = {}) => ({ kubernetes: { image: TEST_IMAGES.standard, ...more } });
const useClusterProject = (definition: object, files?: Files) =>
  withCluster(useProject(definition, files).withRunnerProcess());

test('a pod has its settings and secrets, but no token, and serves the next task', async () => {
  const namespace = newNamespace();
  kubectl(
    'create',
    'secret',
    'generic',
    'keys',
    `--namespace=${namespace}`,
    '--from-literal=KEY=secret-value',
  );
  const podTemplate = {
    metadata: { labels: { team: 'a' } },
    spec: { securityContext: { runAsUser: 1000 }, automountServiceAccountToken: true },
  };
  const project = useClusterProject(
    {
      defaults: {
        runsOn: inPod({
          namespace,
          secret: 'keys',
          cpu: 1.5,
          memory: '1Gi',
          passEnv: ['TOKEN'],
          podTemplate,
        }),
      },
      tasks: [
        {
          id: 'a',
          run: `env > env.txt; cp large.bin copy.bin; test ! -e /var/run/secrets || exit 9; ${WAIT}`,
        },
        { id: 'b', dependencies: ['a'], run: 'cmp large.bin copy.bin && test ! -e /tmp/go' },
      ],
    },
    { 'large.bin': randomBytes(10 * 2 ** 20) },
  );
  Object.assign(project.env, { TOKEN: 'passed-value', OTHER: 'other-value' });

  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'a');
  const json = kubectl(
    'get',
    'jobs,pods',
    `--namespace=${namespace}`,
    `--selector=${labelOf(project)}`,
    '--output=json',
  );
  kubectl('exec', `--namespace=${namespace}`, `job/${name}`, '--', 'touch', '/tmp/go');
  const status = await project.json(0, 'wait', 'flow');

  expect(
    project
      .git('show', `${status.integration.branch}:env.txt`)
      .match(/\w+-value/g)
      ?.sort(),
  ).toEqual(['passed-value', 'secret-value']);
  expect(json).not.toMatch(/-value/);
  expect(JSON.parse(json).items).toMatchObject([
    { spec: { activeDeadlineSeconds: 86_400 } },
    {
      metadata: { labels: { team: 'a' } },
      spec: { containers: [{ resources: { limits: { cpu: '1500m' } } }] },
    },
  ]);
  expect(await placesOf(project, 'b')).toEqual([name]);
  await untilNothingIsLeft(project);
});

test('a missing image or secret, a full cluster and a quota each show as the cause', async () => {
  const namespace = newNamespace();
  kubectl('create', 'quota', 'none', `--namespace=${namespace}`, '--hard=pods=0');
  const causes = {
    image: [{ image: 'localhost/nowhere:1' }, /ErrImagePull|ImagePullBackOff/],
    secret: [{ secret: 'nowhere' }, /secret "nowhere" not found/],
    full: [{ cpu: 500 }, /no room for it .* Insufficient cpu/],
    quota: [{ namespace }, /no room for it .* exceeded quota/],
    namespace: [{ namespace: 'nowhere' }, /"nowhere" not found/],
    context: [{ context: 'nowhere' }, /context.*nowhere/],
  } as const;
  const tasks = Object.entries(causes).map(([id, [settings]]) => ({
    id,
    runsOn: inPod(settings),
    run: 'true',
  }));
  const project = useClusterProject({ maxConcurrency: 0, tasks });
  project.env.PLAIT_POD_WAIT_SECONDS = '20';
  const expected = Object.values(causes).map(([, cause]) => expect.stringMatching(cause));

  await project.run(0, '--detach');
  await project.until((status) =>
    /^Waiting for room.*Insufficient cpu/.test(taskIn(status, 'full').message ?? ''),
  );

  expect((await project.json(1, 'wait', 'flow')).tasks.map(({ message }) => message)).toEqual(
    expected,
  );
  expect(
    (await project.json<DoctorReport>(0, 'doctor')).runsOn.map(({ problem }) => problem),
  ).toEqual(expected);
  await untilNothingIsLeft(project);
});

test('tasks take turns where the cluster has room for one', async () => {
  const tasks = ['a', 'b'].map((id) => ({ id, run: `sleep 25; touch ${id}` }));
  const project = useClusterProject({ defaults: { runsOn: inPod({ cpu: 1.5 }) }, tasks });
  project.env.PLAIT_POD_WAIT_SECONDS = '25';

  expect(Object.keys(project.integrated(await project.run()))).toEqual(['README.md', 'a', 'b']);
});

test.for([
  ['a deleted pod', /Its pod has been deleted/],
  ['the deadline', /DeadlineExceeded/],
  ['a broken pipe', /the connection ended/],
  ['a killed runner', null],
] as const)('work outlasts %s', async ([fault, message]) => {
  const run = `if [ -z "$AGAIN" ]; then echo first > first.txt; ${WAIT}; fi`;
  const project = useClusterProject({
    tasks: [{ id: 'a', runsOn: inPod({ passEnv: ['AGAIN'] }), run }],
  });
  const losesPod = fault === 'a deleted pod' || fault === 'the deadline';
  if (losesPod) project.env.PLAIT_CAPTURE_SECONDS = '5';
  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'a');
  const { worktree } = taskIn(await project.status(), 'a');
  if (losesPod) await expect.poll(() => existsSync(join(worktree!, 'first.txt'))).toBe(true);

  if (fault === 'a deleted pod')
    kubectl('delete', 'pod', `--selector=job-name=${name}`, '--wait=false');
  else if (fault === 'the deadline')
    kubectl('patch', 'job', name, '--patch={"spec":{"activeDeadlineSeconds":1}}');
  else if (fault === 'a broken pipe') process.kill(pipeOf(project), 'SIGKILL');
  else await killRunner(project);

  if (message) expect(taskIn(await project.json(1, 'wait', 'flow'), 'a').message).toMatch(message);
  project.env.AGAIN = 'yes';
  const { snapshots } = taskIn(await project.run(), 'a');
  expect(snapshots.map((ref) => project.filesAt(ref)['first.txt'])).toEqual(['first\n']);
  await untilNothingIsLeft(project);
});

test('a real agent works in a pod, and is revised in another', async () => {
  const { project, requests } = await useRemoteAgents(
    {
      runsOn: (kubernetes) => ({ kubernetes }),
      remote: { port: MOCK_PORT, url: MOCK_URL_FROM_PODS },
    },
    { tasks: [{ id: 'a', agent: 'codex', mode: 'yolo', prompt: 'Write it.', review: true }] },
    inTurn(shell('id -un > a.txt'), say('A draft.'), shell('cp a.txt b.txt')),
  );
  withCluster(project);
  await project.run(0, '--detach');
  await project.untilTask('a', 'review/requested');
  await untilNothingIsLeft(project);

  await project.json(0, 'revise', 'flow', 'a', '-m', 'Copy it.');
  await project.untilTask('a', 'review/requested');

  expect(project.integrated(await project.decide(0, 'accept', 'a'))['b.txt']).toBe('dev\n');
  expect(new Set(requests.map(({ sessionId }) => sessionId)).size).toBe(1);
});
