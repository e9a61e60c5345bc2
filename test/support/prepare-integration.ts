import { installGh, installGitLfs, installProgram } from '../../scripts/tools/test-programs';

/** Runs once before the integration tests, so that a question about `sudo` is asked first. */
export default async function prepareIntegration() {
  installGitLfs();
  await installGh();
  installProgram('git-crypt');
  installProgram('python3');
}
