/** The clean form of `runsOn`, and what it stands for. `runs-on-checks.ts` has the other rules. */
import * as z from 'zod';
import { withoutExpressions } from '../expressions';
import { cpuCores, memoryBytes } from '../resources';
import { CONTAINER_ENGINES, type RunsOn } from '../runs-on';
import { spelledAs } from '../spelling';
import { argument, field, line, oneOf } from './field';

/** An expression gets an error of its own, which says more. */
const matching = (type: z.ZodString, pattern: RegExp, message: string): z.ZodString =>
  type.refine((typed) => pattern.test(withoutExpressions(typed)), message);

const word = matching(argument, /^\P{Z}*$/u, 'cannot hold a space');

const DNS_LABEL = '[a-z0-9](?:[a-z0-9-]*[a-z0-9])?';

const image = field(word, {
  label: 'Image',
  description: 'The image to start. It needs sh, git, Node and the agent.',
  control: 'text',
  required: true,
});

const resources = {
  cpu: field(
    line.refine(
      (typed) => cpuCores(typed) !== null,
      'must be a number of cores above 0, such as 4, 0.5 or 500m',
    ),
    {
      label: 'CPU',
      description: 'How many cores the task gets, such as 4, 0.5 or 500m.',
      control: 'text',
      mayBeNumber: true,
      fallback: 'no limit',
      mistakenFor: ['cpus', 'cores'],
    },
  ),
  memory: field(
    line.refine(
      (typed) => memoryBytes(typed) !== null,
      'must be a size above 0 with a unit, such as 512Mi or 8Gi',
    ),
    {
      label: 'Memory',
      description: 'How much memory the task gets, such as 512Mi or 8Gi. 8g and 8GB mean 8Gi.',
      control: 'text',
      fallback: 'no limit',
      mistakenFor: ['mem', 'ram'],
    },
  ),
};

const ONLY_NAMES = 'must list only names of variables (a value goes under "env", as NAME: value)';
const variableName = z.string(ONLY_NAMES).refine((typed) => !typed.includes('='), {
  error: ONLY_NAMES,
  abort: true,
});

const passEnv = field(
  z.array(
    matching(variableName, /^[A-Za-z_]\w*$/, 'must list names of variables, as in [NAME, OTHER]'),
    ONLY_NAMES,
  ),
  {
    label: 'Pass variables',
    description:
      'The names of your variables that the task gets, such as an API key. It gets no others but its env. Their values are never stored.',
    control: 'list',
  },
);

const WITH_IMAGE = 'must be a mapping such as { image: my-image }';

const container = z.object(
  {
    image,
    engine: field(oneOf(CONTAINER_ENGINES), {
      label: 'Engine',
      description: 'The program that starts the container.',
      control: 'choice',
      fallback: 'the first one installed',
      mistakenFor: ['runtime'],
    }),
    user: field(word, {
      label: 'User',
      description: 'Who the programs run as: a name, a number such as 1000, or 1000:1000.',
      control: 'text',
      mayBeNumber: true,
      fallback: "the image's user",
    }),
    network: field(word, {
      label: 'Network',
      description: "The engine's network to join. With none, an agent cannot reach its model.",
      control: 'text',
      fallback: "the engine's default",
    }),
    ...resources,
    passEnv,
  },
  WITH_IMAGE,
);

const podPart = z.record(z.string(), z.unknown(), 'must be a mapping of keys to values');

const podTemplate = z.object(
  {
    metadata: field(podPart, {
      label: 'Metadata',
      description: "The pod's labels and annotations, as Kubernetes spells them.",
      control: 'manifest',
    }),
    spec: field(podPart, {
      label: 'Spec',
      description: "The pod's spec, such as nodeSelector or tolerations, as Kubernetes spells it.",
      control: 'manifest',
    }),
  },
  'must be a mapping written in place, such as { spec: { nodeSelector: { pool: builds } } }',
);

const kubernetes = z.object(
  {
    image,
    context: field(argument, {
      label: 'Context',
      description: 'The kubectl context, which names the cluster.',
      control: 'text',
      fallback: 'the current context',
      mistakenFor: ['cluster'],
    }),
    namespace: field(
      matching(
        line,
        new RegExp(`^(?=.{1,63}$)${DNS_LABEL}$`),
        'must be at most 63 lowercase letters, digits and "-", with no "-" at either end',
      ),
      {
        label: 'Namespace',
        description: 'The namespace of the Job.',
        control: 'text',
        fallback: "the context's namespace",
      },
    ),
    secret: field(
      matching(
        line,
        new RegExp(`^(?=.{1,253}$)${DNS_LABEL}(?:\\.${DNS_LABEL})*$`),
        'must be the name of a Secret, in lowercase letters, digits, "-" and ".", such as agent-keys',
      ),
      {
        label: 'Secret',
        description: 'A Secret in that namespace. Each of its keys becomes a variable.',
        control: 'text',
        fallback: 'none',
        mistakenFor: ['secrets', 'secretName', 'envFrom'],
      },
    ),
    ...resources,
    passEnv,
    podTemplate: field(podTemplate, {
      label: 'Pod template',
      description: "More settings for the pod: metadata and spec, as in a Job's template.",
      control: 'group',
      mistakenFor: ['template', 'pod', 'spec'],
      forOtherKeys: 'Put it under "spec", or under "metadata" if it is labels or annotations.',
    }),
  },
  WITH_IMAGE,
);

const places = z.object({
  container: field(container, {
    label: 'Container',
    description: 'In a container of your Docker or Podman. Nothing of this machine is mounted.',
    control: 'group',
    mistakenFor: CONTAINER_ENGINES,
  }),
  kubernetes: field(kubernetes, {
    label: 'Kubernetes',
    description: 'In a Job on your cluster, which Plait reaches through kubectl.',
    control: 'group',
    mistakenFor: ['k8s', 'kube', 'cluster'],
  }),
});

function whatToWrite({ input }: { input?: unknown }): string {
  const place = typeof input === 'string' && spelledAs(input, Object.keys(places.shape));
  return place
    ? `must name an image, as in { ${place}: { image: my-image } }`
    : 'must be local, { container: { image: my-image } } or { kubernetes: { image: my-image } }';
}

export const runsOn = field(z.union([places, oneOf(['local'])], { error: whatToWrite }), {
  label: 'Runs on',
  description:
    "Where the setup, the agent and the commands run: on this machine, in a container or on Kubernetes. A task's own replaces the default as a whole. Reviewers, resolvers and the final checks follow the default.",
  control: 'variant',
  fallback: 'local',
  mistakenFor: ['container', 'kubernetes', 'image', 'runner', 'executor'],
  forOtherKeys:
    'Settings go under "container" or "kubernetes", as in { container: { image: my-image } }.',
});

/** For data without errors. Undefined is this machine. What is not set has no key, as in a journal. */
export function runsOnOf(data: z.infer<typeof runsOn>): RunsOn | undefined {
  if (typeof data !== 'object') return undefined;
  const { image = '', cpu, memory, passEnv, ...own } = data.container ?? data.kubernetes ?? {};
  return {
    kind: data.container ? 'container' : 'kubernetes',
    image,
    ...own,
    ...(cpu && { cpu: cpuCores(cpu) ?? 0 }),
    ...(memory && { memory: memoryBytes(memory) ?? 0 }),
    passEnv: [...new Set(passEnv)],
  };
}
