// What Plait asks of a cluster, and how it reads the answers.
import * as z from 'zod';
import type { KubernetesSettings } from '../../../workflow/runs-on';
import { WAITING_COMMAND } from '../layout';
import { OWNER_LABEL } from './platform';

export const CONTAINER_NAME = 'task';
const DEADLINE_HOURS = 24;
/** Time to read why a Job has ended. */
const KEPT_SECONDS = 600;

type Data = Record<string, unknown>;

const dataOf = (value: unknown): Data =>
  typeof value === 'object' && value !== null ? { ...value } : {};
const listOf = (value: unknown): Data[] => (Array.isArray(value) ? value.map(dataOf) : []);

/** The user's `podTemplate`, with Plait's settings over it. */
export function jobManifest(settings: KubernetesSettings, name: string, owner: string): Data {
  const { metadata = {}, spec = {} } = settings.podTemplate ?? {};
  const labels = { 'app.kubernetes.io/managed-by': 'plait', [OWNER_LABEL]: owner };
  const containers = listOf(spec.containers);
  const own =
    containers.find((it) => it.name === CONTAINER_NAME) ??
    containers.find((it) => it.image === undefined);
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, labels },
    spec: {
      // A new pod would hold no work.
      backoffLimit: 0,
      activeDeadlineSeconds: DEADLINE_HOURS * 3600,
      ttlSecondsAfterFinished: KEPT_SECONDS,
      template: {
        metadata: { ...metadata, labels: { ...dataOf(metadata.labels), ...labels } },
        spec: {
          enableServiceLinks: false,
          terminationGracePeriodSeconds: 5,
          ...spec,
          restartPolicy: 'Never',
          automountServiceAccountToken: false,
          containers: [
            taskContainer(settings, own ?? {}),
            ...containers.filter((it) => it !== own),
          ],
        },
      },
    },
  };
}

function taskContainer({ image, secret, cpu, memory }: KubernetesSettings, template: Data): Data {
  const resources = dataOf(template.resources);
  const amounts = {
    ...(cpu !== undefined && { cpu: `${Math.ceil(cpu * 1000)}m` }),
    ...(memory !== undefined && { memory: String(memory) }),
  };
  return {
    ...template,
    name: CONTAINER_NAME,
    image,
    command: WAITING_COMMAND,
    args: [],
    envFrom: [...listOf(template.envFrom), ...(secret ? [{ secretRef: { name: secret } }] : [])],
    resources: {
      ...resources,
      requests: { ...dataOf(resources.requests), ...amounts },
      limits: { ...dataOf(resources.limits), ...amounts },
    },
  };
}

const reasoned = z.object({ reason: z.string().default(''), message: z.string().default('') });
const condition = reasoned.extend({ type: z.string(), status: z.string() });
const containerStatuses = z
  .array(
    z.object({
      name: z.string(),
      state: z.object({
        waiting: reasoned.optional(),
        running: z.object({}).optional(),
        terminated: reasoned.optional(),
      }),
    }),
  )
  .default([]);

export const podSchema = z.object({
  metadata: z.object({ name: z.string(), deletionTimestamp: z.string().optional() }),
  status: reasoned.extend({
    phase: z.string().default(''),
    conditions: z.array(condition).default([]),
    initContainerStatuses: containerStatuses,
    containerStatuses,
  }),
});
export const jobSchema = z.object({
  metadata: z.object({ name: z.string() }),
  status: z.object({ conditions: z.array(condition).default([]) }),
});
export const eventSchema = reasoned;

export type Progress =
  | { kind: 'running'; pod: string }
  | { kind: 'starting' }
  /** `no-room` may pass by itself. `why` is a sentence. */
  | { kind: 'no-room' | 'failed'; why: string };

/** A container that waits for one of these will not start. */
const HOPELESS =
  /^(Err|ImagePullBackOff|InvalidImageName|Create\w+Error|RunContainerError|CrashLoopBackOff)/;

export function progressOfPod({ metadata, status }: z.infer<typeof podSchema>): Progress {
  const failed = (cause: z.infer<typeof reasoned>): Progress => ({
    kind: 'failed',
    why: sentenceOf(cause),
  });
  const { state } = status.containerStatuses.find(({ name }) => name === CONTAINER_NAME) ?? {};
  if (status.reason !== '') return failed(status);
  if (metadata.deletionTimestamp) return { kind: 'failed', why: 'Its pod has been deleted.' };
  if (state?.terminated) return failed(state.terminated);
  if (state?.running) return { kind: 'running', pod: metadata.name };
  if (status.phase === 'Failed') return { kind: 'failed', why: 'Its pod has failed.' };
  for (const {
    state: { waiting },
  } of [...status.initContainerStatuses, ...status.containerStatuses]) {
    if (waiting && HOPELESS.test(waiting.reason)) return failed(waiting);
  }
  const unscheduled = status.conditions.find(
    (it) => it.type === 'PodScheduled' && it.status === 'False',
  );
  return unscheduled ? { kind: 'no-room', why: sentenceOf(unscheduled) } : { kind: 'starting' };
}

/** A Job that cannot make its pod tells of that only in its events. */
export function progressWithoutPod(
  job: z.infer<typeof jobSchema> | undefined,
  events: z.infer<typeof eventSchema>[],
): Progress {
  if (!job) return { kind: 'failed', why: 'It has been deleted.' };
  const failure = job.status.conditions.find(
    (it) => it.type.startsWith('Fail') && it.status === 'True',
  );
  if (failure?.reason === 'BackoffLimitExceeded')
    return { kind: 'failed', why: 'Its pod has been deleted.' };
  if (failure) return { kind: 'failed', why: sentenceOf(failure) };
  const refusal = events.findLast(({ reason }) => reason === 'FailedCreate');
  if (!refusal) return { kind: 'starting' };
  // A new namespace gets its service account and its quota's figures a moment later.
  const mayPass = /exceeded quota|status unknown for quota|service account \S+\/default:/.test(
    refusal.message,
  );
  return { kind: mayPass ? 'no-room' : 'failed', why: sentenceOf(refusal) };
}

function sentenceOf({ reason, message }: z.infer<typeof reasoned>): string {
  return `${[reason, message]
    .filter(Boolean)
    .join(': ')
    .replace(/\.?\s*$/, '')}.`;
}
