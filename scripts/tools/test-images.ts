/**
 * The images that container and cluster tests can run. All have busybox, and the users `root`
 * and `dev` (1000). They run as `dev`, with `HOME=/home/dev`.
 */
export const TEST_IMAGES = {
  /** With Node and git: all that a task without an agent needs. */
  standard: 'localhost/plait-test:1',
  /** The standard one, with bash and the pinned `claude` and `codex`. */
  agents: 'localhost/plait-test-agents:1',
  /** Without Node or git. */
  bare: 'localhost/plait-test-bare:1',
  /** With Node. */
  noGit: 'localhost/plait-test-no-git:1',
} as const;
