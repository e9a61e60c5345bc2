import type { Replies } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import type { Runs } from '../runs';

export function publish(_runs: Runs, _request: Params<'publish'>): Promise<Replies['publish']> {
  return Promise.reject(new Error('Not implemented.'));
}
