import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Rev } from '../../engine/records';
import { baselineOf, inputsOf } from './facts';
import type { Workspace } from './workspace';

/**
 * Tasks work in the user's checkout, and nothing is committed. A random token stands in for each
 * result's commit, so the engine sees a new inheritance exactly when an upstream task ran again.
 */
export const sharedWorkspace: Workspace = {
  join(job) {
    const inputs = inputsOf(job).map(({ commit }) => commit);
    const token = createHash('sha256').update(inputs.toSorted().join()).digest('hex');
    return Promise.resolve({ kind: 'joined', inputs, baseline: versionOf(token) });
  },

  open(job) {
    return Promise.resolve({ path: job.caller().checkout, check: (checks) => checks() });
  },

  collect(job) {
    const result = { ...versionOf(randomUUID()), baseline: baselineOf(job).commit };
    return Promise.resolve({ kind: 'collected', result, edit: null });
  },

  recommit() {
    throw new Error('A token is its own tree, so its baseline cannot change alone.');
  },

  missingOutputs(job, _result, outputs) {
    const { checkout } = job.caller();
    return Promise.resolve(outputs.filter((path) => !existsSync(join(checkout, path))));
  },

  preserve: () => Promise.resolve(),
};

function versionOf(token: string): Rev {
  return { commit: token, tree: token };
}
