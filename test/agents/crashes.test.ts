import { testCrashes } from '../integration/faults/crash-tests';
import { AGENT_STORIES } from './crash-stories';

testCrashes(AGENT_STORIES, { all: 8, subset: {} });
