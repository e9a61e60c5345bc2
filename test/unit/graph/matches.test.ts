import { expect, test } from 'vitest';
import { matchesOf } from '../../../webview/canvas/matches';

const NODES = [
  { id: 'api-tests', title: 'Write the tests' },
  { id: 'api', title: 'Write the server' },
  { id: '12', title: 'Ｔidy up' },
];

test.each([
  ['write tests', ['api-tests']],
  ['  TESTS   write ', ['api-tests']],
  ['serv api', ['api']],
  ['write', ['api-tests', 'api']],
  ['api', ['api', 'api-tests']],
  ['#12', ['12']],
  ['tidy', ['12']],
  ['write docs', []],
  [' ', []],
])('"%s" finds %j', (query, ids) => {
  expect(matchesOf(NODES, query)).toEqual(ids);
});
