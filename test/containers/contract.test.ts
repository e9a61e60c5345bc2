import { TEST_IMAGES } from '../../scripts/tools/test-images';
import { remoteExecutor, testExecutor, testIsolation } from '../support/executor-contract';

const executor = remoteExecutor({
  kind: 'container',
  engine: 'podman',
  image: TEST_IMAGES.standard,
  passEnv: [],
});

testExecutor(executor);
testIsolation(executor);
