import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NATIVE_NAMES, pathVariableOf } from '../../src/workflow/model';
import type { GitRepository } from './git-repository';

/** A `podman` whose containers are folders, and whose `exec` is a process on this machine. */
export function simulateEngine(repo: GitRepository) {
  const [bin, containers] = [join(repo.root, 'engine'), join(repo.root, 'engine', 'containers')];
  const noAgents = NATIVE_NAMES.map((agent) => `${pathVariableOf(agent)}=/nowhere`).join(' ');
  const script = `#!/bin/sh
cd "${containers}" || exit 125
case $1 in
  run) for word; do case $word in --name=*) mkdir "\${word#--name=}" ;; esac; done ;;
  exec) cd "$3" || exit 125; shift 3
    exec env -i PATH="${dirname(process.execPath)}:$PATH" HOME="$PWD" TMPDIR="$PWD" ${noAgents} "$@" ;;
  ps) ls ;;
  rm) rm -rf "./$4" 2>/dev/null || rm -rf "./$4" ;;
esac
`;
  repo.at(bin).write({ podman: script, 'containers/.keep': '' });
  chmodSync(join(bin, 'podman'), 0o755);
  repo.env.PATH = `${bin}:${repo.env.PATH}`;
  return { container: { image: 'simulated', engine: 'podman' } };
}
