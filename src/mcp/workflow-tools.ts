import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import reference from '../../docs/workflow-file.md';
import writing from '../../docs/writing-workflows.md';
import { currentEnvironment } from '../common/environment';
import { Problem } from '../common/problem';
import { cutAt, shorten } from '../common/words';
import type { Repository } from '../git/repository';
import { callerFromEnvironment } from '../project/caller';
import { loadWorkflow, type LoadedWorkflow } from '../project/load';
import { findAnyWorkflow } from '../project/one-task';
import {
  boardSettingsFile,
  findRunName,
  listWorkflows,
  withAlias,
  type WorkflowFile,
} from '../project/workflow-files';
import { hasRuns } from '../protocol/address';
import type { RunnerClient } from '../protocol/client';
import { connectToRunner } from '../protocol/connect';
import { notRunYet, type Preview } from '../protocol/replies';
import { allTasksOf, type RunState, type RunStatus, type TaskStatus } from '../protocol/status';
import { findingsOf, forecastText } from '../protocol/status-text';
import { BOARD_WORKFLOW, withoutHints, type Diagnostic } from '../workflow/model';
import {
  cursor,
  firstPage,
  offsetOf,
  PAGE_LENGTH,
  pageOfItems,
  pageOfText,
  READS,
  reply,
  WRITES,
} from './replies';

const workflow = z.string().describe('Its name under .plait/workflows/, or the path of its file.');
const candidate = z.int().positive().optional().describe("One of the task's candidates, from 1.");

/** For the agent that plans with the person. None of these accepts, lands or approves. */
export function addWorkflowTools(
  server: McpServer,
  locate: () => Promise<Repository>,
  boardFolder: string | undefined,
): void {
  const withRunner = async <T>(use: (client: RunnerClient) => Promise<T>): Promise<T> => {
    const client = await connectToRunner(await locate());
    return use(client).finally(() => client.close());
  };
  const existingRun = async (nameOrPath: string): Promise<string> => {
    const { checkout, commonDir } = await locate();
    const name = await findRunName({ checkout, cwd: process.cwd() }, nameOrPath, (name) =>
      hasRuns(commonDir, name),
    );
    if (hasRuns(commonDir, name)) return name;
    throw notRunYet(name);
  };

  server.registerTool(
    'workflow_guide',
    {
      description:
        'Read this before writing a workflow: how to size tasks, write self-contained prompts ' +
        'and pass results on in files, and then every field of a workflow file.',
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
        const found = await findAnyWorkflow(repository, workflow, process.cwd());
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
        workflow: z
          .string()
          .describe(`${workflow.description ?? ''} "${BOARD_WORKFLOW}" runs the task board.`),
        tasks: z.array(z.string()).optional().describe('Only these and their upstream.'),
        fresh: z.boolean().optional().describe('Start a new run, without the accepted results.'),
        dry_run: z.boolean().optional().describe('Only show what would run, and why.'),
        inputs: z
          .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
          .optional()
          .describe("Values for the file's inputs."),
        as: z.string().optional().describe('A run of its own, known as <workflow>@<this>.'),
        after: z.string().optional().describe('Wait for that workflow, and start from its result.'),
      }),
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    },
    ({ workflow, tasks = [], fresh = false, dry_run, inputs = {}, as: alias, after }) =>
      reply(async () => {
        const repository = await locate();
        const { checkout } = repository;
        if (workflow === BOARD_WORKFLOW && alias !== undefined)
          throw new Problem(
            'usage',
            'The board has one run at a time.',
            'Leave out `as`.',
            'invalid',
          );
        const { name, file } =
          workflow === BOARD_WORKFLOW
            ? { name: workflow, file: boardSettingsFile(checkout) }
            : withAlias(await findAnyWorkflow(repository, workflow, process.cwd()), alias);
        const caller = callerFromEnvironment(checkout, currentEnvironment());
        const request = {
          workflow: name,
          file,
          caller,
          tasks,
          fresh,
          board: { folder: boardFolder },
          inputs: Object.fromEntries(
            Object.entries(inputs).map(([key, value]) => [key, String(value)]),
          ),
          after: after === undefined ? undefined : await existingRun(after),
        };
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
      description: "The state of a workflow's run and its tasks. Without a name, lists workflows.",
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
          return overviewPage(await listWorkflows(checkout, process.cwd()), runs, cursor);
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
      description:
        "The end of a task's log: its conversations, then its terminal. Use the cursor for earlier parts.",
      inputSchema: z.strictObject({ workflow, task: z.string(), candidate, cursor }),
      annotations: READS,
    },
    ({ task, candidate, cursor, ...args }) =>
      reply(async () => {
        const workflow = await existingRun(args.workflow);
        const log = await withRunner((client) =>
          client.request('log', { workflow, task, candidate }),
        );
        return logPage(log, cursor);
      }),
  );

  server.registerTool(
    'workflow_stop',
    {
      description: 'Interrupt a run, or one task of it. Its work is kept; workflow_run resumes it.',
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

const MESSAGE_LENGTH = 500;
const WARNINGS_SHOWN = 3;

function validationPage(
  { name, file }: WorkflowFile,
  { workflow, diagnostics }: LoadedWorkflow,
  cursor: string | undefined,
): object {
  const { page, next } = pageOfItems(withoutHints(diagnostics), cursor, briefDiagnostic);
  const taskCount = workflow?.tasks.length;
  return { ok: !!workflow, workflow: name, file, taskCount, diagnostics: page, next_cursor: next };
}

/** `state` is null for a dry run. */
function previewReply(preview: Preview, state: RunState | null): object {
  const { workflow, runNumber, fresh, baseMoved, warnings } = preview;
  const affected = preview.tasks.filter(({ action }) => action !== 'keep');
  return {
    workflow,
    runNumber,
    fresh,
    state,
    baseMoved,
    ...(preview.carried.length > 0 && { carried: preview.carried.length }),
    kept: preview.tasks.length - affected.length,
    affected: affected.length,
    tasks: firstPage(affected, ({ id, action, why, runsOn }) => ({ id, action, why, runsOn })),
    warnings: warnings.slice(0, WARNINGS_SHOWN).map(briefDiagnostic),
  };
}

function overviewPage(
  files: WorkflowFile[],
  runs: RunStatus[],
  cursor: string | undefined,
): object {
  const states = new Map<string, RunState | null>(files.map(({ name }) => [name, null]));
  for (const { workflow, state } of runs) states.set(workflow, state);
  const { page, next } = pageOfItems([...states], cursor, ([workflow, state]) => ({
    workflow,
    state,
  }));
  return { workflows: page, next_cursor: next };
}

function statusPage(status: RunStatus, cursor?: string): object {
  const { workflow, runNumber, state, tasks, integration } = status;
  const counts: Record<string, number> = {};
  for (const task of tasks) counts[task.state] = (counts[task.state] ?? 0) + 1;
  const { page, next } = pageOfItems(allTasksOf(status), cursor, briefTask);
  const [{ branch }, { usage, budget, after }] = [integration, status];
  const spending = budget && { budget, usage };
  return {
    workflow,
    runNumber,
    state,
    branch,
    after,
    ...spending,
    counts,
    tasks: page,
    next_cursor: next,
  };
}

/** The first page is the end of the log, which has the newest output. */
function logPage(log: string, cursor: string | undefined): string {
  const end = cursor ? offsetOf(cursor, log.length) : log.length;
  if (end <= PAGE_LENGTH) return log.slice(0, end) || '[No output yet.]';
  const start = cutAt(log, end - PAGE_LENGTH);
  return `[For earlier output, call again with the cursor "${start}".]\n${log.slice(start, end)}`;
}

function briefTask(task: TaskStatus): object {
  const { id, state, reason, overridden, landed, message, lastMessage, warnings } = task;
  const findings = findingsOf(task).map(({ heading, text }) =>
    shorten(`${heading}. ${text}`, MESSAGE_LENGTH),
  );
  return {
    id,
    state,
    landed: landed || undefined,
    ...(reason !== null && { reason }),
    ...(overridden && { overridden }),
    ...(task.published && { published: task.published }),
    ...(message !== null && { message: shorten(message, MESSAGE_LENGTH) }),
    ...(warnings.length > 0 && {
      warnings: warnings.slice(0, WARNINGS_SHOWN).map((it) => shorten(it.message, MESSAGE_LENGTH)),
    }),
    ...(lastMessage !== null && { lastMessage: shorten(lastMessage, MESSAGE_LENGTH) }),
    ...(findings.length > 0 && { findings }),
    ...(task.forecast.length > 0 && {
      forecast: task.forecast.slice(0, WARNINGS_SHOWN).map(forecastText),
    }),
    candidates: task.candidates?.map(({ number, state, passed, chosen }) => ({
      number,
      state,
      passed,
      chosen,
    })),
  };
}

function briefDiagnostic({ severity, code, message, line, column }: Diagnostic): object {
  return { severity, code, message: shorten(message, MESSAGE_LENGTH), line, column };
}
