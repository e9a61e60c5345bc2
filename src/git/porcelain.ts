import { simpleGit } from 'simple-git';
import { currentEnvironment, type Environment } from '../common/environment';
import { explain } from '../common/problem';
import { gitFailed, withoutInheritedGit } from './run-git';

/** Runs git as the user would in `folder`: with their configuration, hooks and signer. */
export async function porcelain(
  folder: string,
  args: string[],
  env: Environment = currentEnvironment(),
): Promise<string> {
  const userEnv = { ...withoutInheritedGit(env), GIT_TERMINAL_PROMPT: '0' };
  try {
    const client = simpleGit({
      baseDir: folder,
      // These guards are for untrusted input, and would change what the user's own hooks see.
      allowEnvironment: Object.keys(userEnv),
      allowConfig: ['*'],
      unsafe: { allowAbbreviatedOptions: true },
      // By itself simple-git takes a failure without error output for a success.
      errors: (error, { exitCode, stdOut }) =>
        error ?? (exitCode === 0 ? undefined : Buffer.concat(stdOut)),
    });
    return await client.env(userEnv).raw(args);
  } catch (error) {
    throw gitFailed(args, explain(error).trim() || 'it gave no reason.');
  }
}
