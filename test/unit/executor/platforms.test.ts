import { expect, test } from 'vitest';
import { runArguments } from '../../../src/executor/remote/platforms/container';
import {
  jobManifest,
  jobSchema,
  podSchema,
  progressOfPod,
  progressWithoutPod,
} from '../../../src/executor/remote/platforms/job';

const shared = { image: 'dev', cpu: 0.5, memory: 2 ** 30, passEnv: ['TOKEN'] };

test('a container gets its settings as options, and no variable or mount', () => {
  const settings = { kind: 'container', user: '1000', network: 'none', ...shared } as const;

  const args = runArguments(settings, { name: 'box', owner: 'me', isPodman: false });

  expect(args.slice(0, args.indexOf('dev'))).toEqual([
    ...['run', '--detach', '--name=box', '--label=plait-repository=me', '--entrypoint=sh'],
    ...['--user=1000', '--network=none', '--cpus=0.5', '--memory=1073741824'],
  ]);
});

test('a pod template adds to the Job, and cannot take its safeguards away', () => {
  const sidecar = { name: 'database', image: 'postgres' };
  const own = {
    envFrom: [{ configMapRef: { name: 'more' } }],
    command: ['false'],
    resources: { limits: { 'nvidia.com/gpu': 1 } },
  };
  const podTemplate = {
    metadata: { labels: { team: 'a', 'plait-repository': 'other' } },
    spec: {
      containers: [sidecar, own],
      automountServiceAccountToken: true,
      restartPolicy: 'OnFailure',
      nodeSelector: { pool: 'big' },
    },
  };

  const job = jobManifest(
    { kind: 'kubernetes', secret: 'keys', podTemplate, ...shared },
    'box',
    'me',
  );

  const amounts = { cpu: '500m', memory: '1073741824' };
  expect(job.spec).toMatchObject({
    backoffLimit: 0,
    activeDeadlineSeconds: 86_400,
    template: {
      metadata: { labels: { team: 'a', 'plait-repository': 'me' } },
      spec: {
        automountServiceAccountToken: false,
        restartPolicy: 'Never',
        nodeSelector: { pool: 'big' },
        containers: [
          {
            name: 'task',
            image: 'dev',
            command: expect.arrayContaining(['sh']),
            envFrom: [...own.envFrom, { secretRef: { name: 'keys' } }],
            resources: { requests: amounts, limits: { ...amounts, 'nvidia.com/gpu': 1 } },
          },
          sidecar,
        ],
      },
    },
  });
  expect(JSON.stringify(job)).not.toContain('TOKEN');
});

const task = (state: object) => ({ containerStatuses: [{ name: 'task', state }] });

test.for([
  [task({ running: {} }), { kind: 'running', pod: 'pod' }],
  [task({ waiting: { reason: 'ContainerCreating' } }), { kind: 'starting' }],
  [
    task({ waiting: { reason: 'ErrImageNeverPull', message: 'No image.' } }),
    { kind: 'failed', why: 'ErrImageNeverPull: No image.' },
  ],
  [task({ terminated: { reason: 'OOMKilled' } }), { kind: 'failed', why: 'OOMKilled.' }],
  [
    { reason: 'Evicted', message: 'Low on disk', ...task({ running: {} }) },
    { kind: 'failed', why: 'Evicted: Low on disk.' },
  ],
  [
    {
      initContainerStatuses: [
        { name: 'first', state: { waiting: { reason: 'ImagePullBackOff' } } },
      ],
    },
    { kind: 'failed', why: 'ImagePullBackOff.' },
  ],
  [
    { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] },
    { kind: 'no-room', why: 'Unschedulable.' },
  ],
])('a pod with the status %j', ([status, progress]) => {
  expect(progressOfPod(podSchema.parse({ metadata: { name: 'pod' }, status }))).toEqual(progress);
});

test.for([
  ['pods "a" is forbidden: exceeded quota: small', 'no-room'],
  ['pods "a" is forbidden: violates PodSecurity "restricted:latest"', 'failed'],
  ['pods "a" is forbidden: failed quota: small: must specify limits.cpu', 'failed'],
] as const)('a Job whose pod is refused with: %s', ([message, kind]) => {
  const job = jobSchema.parse({ metadata: { name: 'box' }, status: {} });

  expect(progressWithoutPod(job, [{ reason: 'FailedCreate', message }])).toEqual({
    kind,
    why: `FailedCreate: ${message}.`,
  });
});
