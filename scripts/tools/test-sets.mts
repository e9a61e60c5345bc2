// No test skips itself. The files that cannot work on a system are left out here, and named.

export interface LeftOut {
  /** What these files need, and the system lacks. */
  needs: string;
  /** Patterns, from the project's root. */
  files: string[];
}

const integration = (...names: string[]): string[] =>
  names.map((name) => `test/integration/${name}.test.ts`);
const unit = (...names: string[]): string[] => names.map((name) => `test/unit/${name}.test.ts`);

const NEED_LINUX: LeftOut[] = [
  { needs: '/proc', files: integration('faults/access', 'runs/diff') },
  {
    needs: 'prlimit',
    files: integration('faults/disk', 'faults/journals', 'runs/odd-processes', 'terminal/ending'),
  },
  { needs: 'the fork server, which only Linux uses', files: integration('faults/fork-server') },
];

const NEED_POSIX: LeftOut[] = [
  {
    needs: 'a POSIX shell',
    files: [
      'test/{integration,agents,install,editor}/**',
      ...unit('agents/{damaged-input,files}', 'cli/remedies'),
    ],
  },
  {
    needs: 'POSIX links, modes or paths',
    files: unit('agents/catalogue', 'board/files', 'project/*'),
  },
];

export function leftOutOn(platform: NodeJS.Platform): LeftOut[] {
  if (platform === 'linux') return [];
  return platform === 'win32' ? NEED_POSIX : NEED_LINUX;
}

export function describeLeftOut({ needs, files }: LeftOut): string {
  return `Left out on this system, for lack of ${needs}: ${files.join(', ')}`;
}
