// A runner for tests to kill or to confine. Usage: small-runner <folder> <script>
import { join } from 'node:path';
import { currentEnvironment } from '../../../src/common/environment';
import { ProcessLedger } from '../../../src/terminal/process-ledger';
import { shellCommand } from '../../../src/terminal/shell';
import { Terminal } from '../../../src/terminal/terminal';

async function main(folder: string, script: string) {
  const env = currentEnvironment();
  const ledger = new ProcessLedger(join(folder, 'ledger'));
  await ledger.endLeftovers();
  const terminal = new Terminal({ logFile: join(folder, 'logs', 'task.log'), ledger });
  const exit = await terminal.spawn({ ...shellCommand(script, env), cwd: folder, env }).exited;
  await terminal.close();
  console.log(JSON.stringify(exit));
}

void main(process.argv[2]!, process.argv[3]!);
