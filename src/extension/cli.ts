import { join } from 'node:path';

/** The command line that ships beside this bundle. The editor's own executable runs it as Node. */
export const cli = {
  node: process.execPath,
  script: join(__dirname, 'cli.js'),
  env: { ELECTRON_RUN_AS_NODE: '1' },
};
