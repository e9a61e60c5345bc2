import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import reference from '../../docs/workflow-file.md';
import writing from '../../docs/writing-workflows.md';
import type { Repository } from '../git/repository';
import { callerFromEnvironment } from '../project/caller';
import { loadWorkflow } from '../project/load';
import { findRunName } from '../project/run-name';
import { findWorkflow, listWorkflows } from '../project/workflow-files';
import { hasRuns } from '../protocol/address';
import type { RunnerClient } from '../protocol/client';
import { connectToRunner } from '../protocol/connect';
import { notRunYet } from '../protocol/status';
import { pageOfText, reply } from './replies';
import { cursor, READS, WRITES } from './tool-parts';
import {
  logPage,
  overviewPage,
  previewReply,
  statusPage,
  validationPage,
} from './workflow-replies';

const workflow = z.string().describe('Its name under .plait/workflows/, or the path of its file.');

/** For the agent that plans with the person. None of these accepts, lands or approves. */
export function addWorkflowTools(server: McpServer, locate: () => Promise<Repository>): void {
  const withRunner = async <T>(use: (client: RunnerClient) => Promise<T>): Promise<T> => {
    const client = await connectToRunner(await locate());
    return use(client).finally(() => client.close());
  };
  const existingRun = async (nameOrPath: string): Promise<string> => {
    const { checkout, commonDir } = await locate();
    const name = await findRunName(checkout, nameOrPath, (name) => hasRuns(commonDir, name));
    if (hasRuns(commonDir, name)) return name;
    throw notRunYet(name);
  };

  server.registerTool(
    'workflow_guide',
    {
      description:
        'Read this before writing a workflow: how to size tasks, write prompts that stand alone ' +
        'and hand work on through files, and then every field of a workflow file.',
      inputSchema: z.strictObject({ cursor }),
      annotations: READS,
    },
    ({ cursor }) =>
      reply(() => {
        const { page, next } = pageOfText(`${writing}\n${reference}`, cursor);
        return next ? `${page}\n[There is more: call again with the cursor "${next}".]` : page;
      }),
  );

  server.registerTool(
    'workflow_validate',
    {
      description: 'Check a workflow file. Reports every error and warning, with its line.',
      inputSchema: z.strictObject({ workflow, cursor }),
      annotations: READS,
    },
    ({ workflow, cursor }) =>
      reply(async () => {
        const repository = await locate();
        const found = await findWorkflow(repository.checkout, workflow, process.cwd());
        return validationPage(found, await loadWorkflow(found.file, repository), cursor);
      }),
  );

  server.registerTool(
    'workflow_run',
    {
      description:
        'Start a workflow in the background, or bring its run up to date with its file. This ' +
        'executes the commands in the file and starts paid agent sessions: ask the person first.',
      inputSchema: z.strictObject({
        workflow,
        tasks: z.array(z.string()).optional().describe('Only these and their upstream.'),
        fresh: z.boolean().optional().describe('Start a new run, giving up accepted results.'),
        dry_run: z.boolean().optional().describe('Only tell what would run, and why.'),
      }),
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    },
    ({ workflow, tasks = [], fresh = false, dry_run }) =>
      reply(async () => {
        const { checkout } = await locate();
        const { name, file } = await findWorkflow(checkout, workflow, process.cwd());
        const caller = callerFromEnvironment(checkout);
        const request = { workflow: name, file, caller, tasks, fresh };
        return withRunner(async (client) => {
          if (dry_run) return previewReply(await client.request('preview', request), null);
          const { preview, status } = await client.request('run', request);
          return previewReply(preview, status.state);
        });
      }),
  );

  server.registerTool(
    'workflow_status',
    {
      description: "Where a workflow's run and its tasks stand. Without a name, lists workflows.",
      inputSchema: z.strictObject({ workflow: workflow.optional(), cursor }),
      annotations: READS,
    },
    ({ workflow, cursor }) =>
      reply(async () => {
        if (workflow === undefined) {
          const { checkout, commonDir } = await locate();
          const runs = hasRuns(commonDir)
            ? await withRunner((client) => client.request('statuses', {}))
            : [];
          return overviewPage(await listWorkflows(checkout), runs, cursor);
        }
        const name = await existingRun(workflow);
        const status = await withRunner((client) => client.request('status', { workflow: name }));
        if (!status) throw notRunYet(name);
        return statusPage(status, cursor);
      }),
  );

  server.registerTool(
    'workflow_logs',
    {
      description: "The end of a task's terminal, as text. The cursor leads to what came before.",
      inputSchema: z.strictObject({ workflow, task: z.string(), cursor }),
      annotations: READS,
    },
    ({ task, cursor, ...args }) =>
      reply(async () => {
        const workflow = await existingRun(args.workflow);
        const log = await withRunner((client) => client.request('log', { workflow, task }));
        return logPage(log, cursor);
      }),
  );

  server.registerTool(
    'workflow_stop',
    {
      description: 'Interrupt a run, or one task of it. Its work is kept; workflow_run goes on.',
      inputSchema: z.strictObject({ workflow, task: z.string().optional() }),
      annotations: WRITES,
    },
    ({ task, ...args }) =>
      reply(async () => {
        const workflow = await existingRun(args.workflow);
        return statusPage(await withRunner((client) => client.request('stop', { workflow, task })));
      }),
  );
}
