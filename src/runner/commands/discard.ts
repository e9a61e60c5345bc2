import type { Replies } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import type { Runs } from '../runs';

export function discard(_runs: Runs, _request: Params<'discard'>): Promise<Replies['discard']> {
  return Promise.reject(new Error('Not implemented.'));
}
