import { installGitLfs } from '../../scripts/tools/git-lfs';

/** Runs once before the integration tests, so that a question about `sudo` is asked first. */
export default function prepareIntegration() {
  installGitLfs();
}
