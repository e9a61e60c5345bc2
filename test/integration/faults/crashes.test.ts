import { COMMAND_STORIES } from './crash-stories';
import { testCrashes } from './crash-tests';

testCrashes(COMMAND_STORIES, { all: 25, subset: { joining: 4 } });
