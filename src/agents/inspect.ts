import type { Environment } from '../common/environment';
import type { Adapter, Answer } from './adapter';
import type { Inspection } from './agent';
import { askProgram } from './ask';

export async function inspect(
  adapter: Pick<Adapter<unknown>, 'loggedIn'>,
  executable: string,
  env: Environment,
): Promise<Inspection> {
  const ask = (args: string[]): Promise<Answer> => askProgram(executable, args, env);
  const [about, loggedIn] = await Promise.all([ask(['--version']), adapter.loggedIn(ask, env)]);
  const version = about.code === 0 ? /\d+\.\d+\.\d+\S*/.exec(about.output)?.[0] : null;
  return { version: version ?? null, loggedIn };
}
