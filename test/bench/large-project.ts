import { useBuiltProject } from '../support/project';

const FILES = 20_000;

export function useLargeRepository() {
  const files = Array.from({ length: FILES }, (_, i) => [
    `src/${i % 20}/${i % 500}/file-${i}.txt`,
    `line ${i}\n`.repeat(40),
  ]);
  const project = useBuiltProject();
  project.git('config', 'gc.auto', '0');
  project.commit(Object.fromEntries(files));
  project.git('gc', '--quiet');
  return project;
}
