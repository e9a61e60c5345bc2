import { createRequire } from 'node:module';
import { resolve } from 'node:path';

export function mcp({ dir }: { dir?: string }): Promise<void> {
  // A bundle of its own: merely parsing the SDK would slow down every other command.
  const { serve } = createRequire(__filename)('./mcp.js') as typeof import('../../mcp/server');
  return serve(dir === undefined ? undefined : resolve(dir));
}
