import { expect, test } from 'vitest';
import { chooseDataFolder } from '../../../src/executor/worktree/data-folder';

const SNAP = '/home/ann/snap/code';

test.each<[NodeJS.Platform, string, Record<string, string>, string]>([
  ['linux', '/home/ann', {}, '/home/ann/.local/share/plait'],
  ['linux', '/home/ann', { XDG_DATA_HOME: '/data', PLAIT_HOME: '' }, '/data/plait'],
  ['linux', '/home/ann', { XDG_DATA_HOME: '/my data' }, '/home/ann/.plait'],
  ['linux', '/home/ann', { XDG_DATA_HOME: `${SNAP}/187/.local/share` }, '/home/ann/.plait'],
  ['linux', '/home/ann', { XDG_DATA_HOME: `${SNAP}/x1/.local/share` }, '/home/ann/.plait'],
  ['linux', '/home/ann', { PLAIT_HOME: `${SNAP}/current` }, '/home/ann/.plait'],
  ['linux', '/home/ann', { XDG_DATA_HOME: '/home/ann/.snap/data/code/9' }, '/home/ann/.plait'],
  ['linux', '/home/ann', { XDG_DATA_HOME: `${SNAP}/common` }, `${SNAP}/common/plait`],
  ['linux', '/home/a b', { XDG_DATA_HOME: '/home/a b/snap/code/187' }, '/home/a b/.plait'],
  ['linux', `${SNAP}/187`, {}, `${SNAP}/common/.plait`],
  ['linux', '/home/ann', { PLAIT_HOME: '/disk', XDG_DATA_HOME: `${SNAP}/187` }, '/disk'],
  ['darwin', '/Users/ann', {}, '/Users/ann/.plait'],
  ['darwin', '/Users/ann', { PLAIT_HOME: '/Volumes/Fast' }, '/Volumes/Fast'],
  ['darwin', '/Users/ann', { PLAIT_HOME: '/Volumes/My Disk' }, '/Users/ann/.plait'],
  ['darwin', '/Users/a b', { PLAIT_HOME: '/Volumes/My Disk' }, '/Volumes/My Disk'],
  ['darwin', '/Users/a b', {}, '/Users/a b/Library/Application Support/plait'],
  ['win32', 'C:\\Users\\ann', {}, 'C:\\Users\\ann\\AppData\\Local\\plait\\Data'],
  ['win32', 'C:\\Users\\ann', { LOCALAPPDATA: 'D:\\Local' }, 'D:\\Local\\plait\\Data'],
  ['win32', 'C:\\Users\\ann', { LOCALAPPDATA: 'D:\\App Data' }, 'C:\\Users\\ann\\.plait'],
  ['win32', 'C:\\Users\\A B', {}, 'C:\\Users\\A B\\AppData\\Local\\plait\\Data'],
  ['win32', 'C:\\Users\\A B', { PLAIT_HOME: 'C:\\plait' }, 'C:\\plait'],
])('on %s, with the home %s and %j, the data folder is %s', (platform, home, env, folder) => {
  expect(chooseDataFolder({ platform, home, env })).toBe(folder);
});
