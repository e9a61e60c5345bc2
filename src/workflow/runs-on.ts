/** Where a task's programs run, if not on this machine. */
export type RunsOn = ContainerSettings | KubernetesSettings;

export const CONTAINER_ENGINES = ['docker', 'podman'] as const;
export type ContainerEngine = (typeof CONTAINER_ENGINES)[number];

interface SharedSettings {
  image: string;
  /** In cores. */
  cpu?: number;
  /** In bytes. */
  memory?: number;
  /** The names of the caller's variables that the task gets. */
  passEnv: string[];
}

export interface ContainerSettings extends SharedSettings {
  kind: 'container';
  /** Without it, the first that is installed. */
  engine?: ContainerEngine;
  user?: string;
  network?: string;
}

export interface KubernetesSettings extends SharedSettings {
  kind: 'kubernetes';
  context?: string;
  namespace?: string;
  /** The Secret whose keys become variables. */
  secret?: string;
  podTemplate?: PodTemplate;
}

/** As in a Job's `spec.template`. */
export interface PodTemplate {
  metadata?: Record<string, unknown>;
  spec?: Record<string, unknown>;
}

export const ELSEWHERE: readonly RunsOn['kind'][] = ['container', 'kubernetes'];

/** Such as `in a container (node:22)`. */
export function whereText({ kind, image }: Pick<RunsOn, 'kind' | 'image'>): string {
  const place = kind === 'container' ? 'in a container' : 'on Kubernetes';
  return image ? `${place} (${image})` : place;
}
