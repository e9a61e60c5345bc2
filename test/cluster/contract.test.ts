import { TEST_IMAGES } from '../../scripts/tools/test-images';
import {
  remoteExecutor,
  testExecutor,
  testIsolation,
  type Create,
} from '../support/executor-contract';
import { withCluster } from './cluster';

const executor: Create = (start) => {
  withCluster(start.repo);
  return remoteExecutor({ kind: 'kubernetes', image: TEST_IMAGES.standard, passEnv: [] })(start);
};

testExecutor(executor);
testIsolation(executor);
