import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Environment } from '../../../common/environment';
import { Problem } from '../../../common/problem';
import { CONTAINER_ENGINES, type ContainerSettings } from '../../../workflow/runs-on';
import { WAITING_COMMAND } from '../layout';
import { LONGEST_START_MS, OWNER_LABEL, type Platform, type Waiting } from './platform';
import { Program } from './program';

export async function containerPlatform(
  settings: ContainerSettings,
  env: Environment,
  owner: string,
): Promise<Platform> {
  const engines = settings.engine ? [settings.engine] : CONTAINER_ENGINES;
  for (const engine of engines) {
    const program = await Program.find(engine, env);
    if (!program) continue;
    // Fixed now, since `docker context use` may switch to another engine while the task works.
    const isOpen = engine === 'docker' && !env.DOCKER_HOST && !env.DOCKER_CONTEXT;
    const context = isOpen && (await program.run(['context', 'show']).catch(() => ''));
    const fixed = context ? program.with([], { DOCKER_CONTEXT: context }) : program;
    return new ContainerPlatform({ ...settings, engine }, fixed, owner);
  }
  throw new Problem(
    'engine-missing',
    `This is to run in a container, but ${engines.length > 1 ? 'neither docker nor podman is' : `${engines[0]} is not`} on the PATH.`,
    'Install it, or change `runsOn`. Then run again.',
  );
}

/** It mounts nothing, and names no variable. */
export function runArguments(
  { image, user, network, cpu, memory }: ContainerSettings,
  { name, owner, isPodman }: { name: string; owner: string; isPodman: boolean },
): string[] {
  const [entrypoint, ...args] = WAITING_COMMAND;
  const options = {
    name,
    label: `${OWNER_LABEL}=${owner}`,
    entrypoint,
    user,
    network,
    cpus: cpu,
    memory,
  };
  return [
    'run',
    '--detach',
    // Podman would pass on the proxy variables, which may hold a password.
    ...(isPodman ? ['--http-proxy=false'] : []),
    ...Object.entries(options).flatMap(([key, value]) =>
      value === undefined ? [] : `--${key}=${value}`,
    ),
    image,
    ...args,
  ];
}

/** Docker or Podman, which take the same arguments. */
class ContainerPlatform implements Platform {
  readonly settings: ContainerSettings;
  readonly address: Environment;
  readonly #program: Program;
  readonly #owner: string;

  constructor(settings: ContainerSettings, program: Program, owner: string) {
    this.settings = settings;
    this.address = program.address;
    this.#program = program;
    this.#owner = owner;
  }

  describe(name: string): string {
    return `the container ${name}`;
  }

  async start(name: string, { signal, note }: Waiting): Promise<void> {
    note(`Starting a container of ${this.settings.image}.`);
    // Podman may be installed under Docker's name.
    const isPodman =
      this.settings.engine === 'podman' ||
      /podman/i.test(await this.#program.run(['--version'], { signal }));
    const args = runArguments(this.settings, { name, owner: this.#owner, isPodman });
    await this.#program
      .run(args, { signal, timeoutMs: LONGEST_START_MS })
      .catch((error: unknown) => {
        if (!(error instanceof Problem)) throw error;
        const cause = `No container of ${this.settings.image} could be started. ${error.message}`;
        throw new Problem('container-not-started', cause, error.remedy);
      });
  }

  exec(name: string, command: string[]): ChildProcessWithoutNullStreams {
    return this.#program.start(['exec', '--interactive', name, ...command]);
  }

  /** One that was stopped, as by a restart of the machine, still has its files. */
  async revive(name: string): Promise<boolean> {
    if (!(await this.list()).includes(name)) return false;
    await this.#program.run(['start', name]);
    return true;
  }

  async whyEnded(name: string): Promise<string | null> {
    if (!(await this.list()).includes(name)) return 'It has been removed.';
    const isOut = await this.#program.run(['inspect', '--format={{.State.OOMKilled}}', name]);
    return isOut === 'true' ? 'It ran out of memory.' : null;
  }

  async list(): Promise<string[]> {
    const filter = `--filter=label=${OWNER_LABEL}=${this.#owner}`;
    return (await this.#program.run(['ps', '--all', filter, '--format={{.Names}}']))
      .split(/\s+/)
      .filter(Boolean);
  }

  async remove(name: string): Promise<void> {
    await this.#program.run(['rm', '--force', '--volumes', name]).catch(async (error: unknown) => {
      if ((await this.list()).includes(name)) throw error;
    });
  }
}
