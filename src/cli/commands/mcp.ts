import { resolve } from 'node:path';
import { serve } from '../../mcp/server';

export function mcp({ dir }: { dir?: string }): Promise<void> {
  return serve(dir === undefined ? undefined : resolve(dir));
}
