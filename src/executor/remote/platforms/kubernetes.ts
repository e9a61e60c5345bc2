import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import type { Environment } from '../../../common/environment';
import { Problem } from '../../../common/problem';
import { durationWords, printable } from '../../../common/words';
import type { KubernetesSettings } from '../../../workflow/runs-on';
import {
  CONTAINER_NAME,
  eventSchema,
  jobManifest,
  jobSchema,
  podSchema,
  progressOfPod,
  progressWithoutPod,
  type Progress,
} from './job';
import { LONGEST_START_MS, OWNER_LABEL, type Platform, type Waiting } from './platform';
import { Program } from './program';

const FIRST_POLL_MS = 500;
const LONGEST_POLL_MS = 10_000;

const currentContext = z.object({
  contexts: z.array(
    z.object({ name: z.string(), context: z.object({ namespace: z.string().optional() }) }),
  ),
});

export async function kubernetesPlatform(
  settings: KubernetesSettings,
  env: Environment,
  owner: string,
): Promise<Platform> {
  const kubectl = await Program.find('kubectl', env);
  if (!kubectl) {
    const cause = 'This is to run on Kubernetes, but kubectl is not on the PATH.';
    throw new Problem('engine-missing', cause, 'Install it, or change `runsOn`. Then run again.');
  }
  // Fixed now, since the user may switch to another while the task works. Inside a cluster there is none.
  const view = [
    'config',
    'view',
    '--minify',
    '--output=json',
    ...flagsOf({ context: settings.context }),
  ];
  const [current] = await kubectl.run(view).then(
    (json) => currentContext.parse(JSON.parse(json)).contexts,
    () => [],
  );
  const place = {
    context: settings.context ?? current?.name,
    namespace: settings.namespace ?? (current && (current.context.namespace ?? 'default')),
  };
  return new KubernetesPlatform({ ...settings, ...place }, kubectl.with(flagsOf(place)), owner);
}

function flagsOf(options: Record<string, string | undefined>): string[] {
  return Object.entries(options).flatMap(([key, value]) => (value ? `--${key}=${value}` : []));
}

class KubernetesPlatform implements Platform {
  readonly settings: KubernetesSettings;
  readonly address: Environment;
  readonly #kubectl: Program;
  readonly #owner: string;
  /** By the name of their Job. */
  readonly #pods = new Map<string, string>();

  constructor(settings: KubernetesSettings, kubectl: Program, owner: string) {
    this.settings = settings;
    this.address = kubectl.address;
    this.#kubectl = kubectl;
    this.#owner = owner;
  }

  describe(name: string): string {
    return `the Job ${name}${this.settings.namespace ? ` in ${this.settings.namespace}` : ''}`;
  }

  async start(name: string, waiting: Waiting): Promise<void> {
    const { signal, patienceMs } = waiting;
    waiting.note(`Starting a pod of ${this.settings.image}.`);
    const input = JSON.stringify(jobManifest(this.settings, name, this.#owner));
    await this.#kubectl.run(['create', '--filename=-'], { input, signal });
    const waited = { 'no-room': 0, starting: 0 };
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.2, LONGEST_POLL_MS)) {
      await delay(pause, null, { signal });
      const progress = await this.#progressOf(name, signal);
      if (progress.kind === 'running') return;
      if (progress.kind === 'failed') throw this.#notStarted(progress.why);
      if (progress.kind === 'starting') {
        waiting.note(`Starting a pod of ${this.settings.image}.`);
        if ((waited.starting += pause) < LONGEST_START_MS) continue;
        throw this.#notStarted(`It was still pending after ${durationWords(LONGEST_START_MS)}.`);
      }
      waiting.note(printable(`Waiting for room in the cluster. ${progress.why}`));
      waited['no-room'] = waiting.isQueueing() ? 0 : waited['no-room'] + pause;
      if (waited['no-room'] < patienceMs) continue;
      throw this.#notStarted(
        `The cluster had no room for it in ${durationWords(patienceMs)}. ${progress.why}`,
      );
    }
  }

  exec(name: string, command: string[]): ChildProcessWithoutNullStreams {
    const pod = this.#pods.get(name) ?? `job/${name}`;
    return this.#kubectl.start([
      'exec',
      '--stdin',
      `--container=${CONTAINER_NAME}`,
      pod,
      '--',
      ...command,
    ]);
  }

  async revive(name: string): Promise<boolean> {
    return (await this.#progressOf(name)).kind === 'running';
  }

  async whyEnded(name: string): Promise<string | null> {
    // The Job knows of its deadline, where the pod only shows that it is being deleted.
    const ofJob = progressWithoutPod(await this.#job(name), []);
    const progress =
      'why' in ofJob && ofJob.why.startsWith('Deadline') ? ofJob : await this.#progressOf(name);
    return 'why' in progress ? printable(progress.why) : null;
  }

  async list(): Promise<string[]> {
    const jobs = await this.#get(jobSchema, ['jobs', `--selector=${OWNER_LABEL}=${this.#owner}`]);
    return jobs.map(({ metadata }) => metadata.name);
  }

  async remove(name: string): Promise<void> {
    await this.#kubectl.run(['delete', 'job', name, '--ignore-not-found', '--wait=false']);
  }

  async #progressOf(name: string, signal?: AbortSignal): Promise<Progress> {
    const [pod] = await this.#get(podSchema, ['pods', `--selector=job-name=${name}`], signal);
    if (pod) {
      this.#pods.set(name, pod.metadata.name);
      return progressOfPod(pod);
    }
    const events = this.#get(
      eventSchema,
      ['events', `--field-selector=involvedObject.name=${name}`],
      signal,
    );
    return progressWithoutPod(...(await Promise.all([this.#job(name, signal), events])));
  }

  async #job(name: string, signal?: AbortSignal): Promise<z.infer<typeof jobSchema> | undefined> {
    return (
      await this.#get(jobSchema, ['jobs', `--field-selector=metadata.name=${name}`], signal)
    )[0];
  }

  async #get<T>(item: z.ZodType<T>, args: string[], signal?: AbortSignal): Promise<T[]> {
    const json = await this.#kubectl.run(['get', ...args, '--output=json'], { signal });
    return z.object({ items: z.array(item) }).parse(JSON.parse(json)).items;
  }

  #notStarted(why: string): Problem {
    const cause = `The pod of ${this.settings.image} did not start. ${printable(why)}`;
    return new Problem('pod-not-started', cause, 'Fix that, or correct `runsOn`. Then run again.');
  }
}
