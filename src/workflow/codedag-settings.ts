/** CodeDAG's project settings, which give the workflows in `.codedag/dags/` their defaults. */
import type * as z from 'zod';
import { checkValues } from './checks';
import { fieldsOf } from './fields';
import { BUILT_IN_NAMES, NATIVE_NAMES, FILE_START, type AgentName, type Diagnostic } from './model';
import type { InheritedFields } from './partial-workflow';
import { isBlank, readFields } from './reading';
import { Report } from './report';
import { settingsSchema } from './schema/settings-schema';
import { alternatives, quote } from './spelling';
import { didYouMean, suggestKeys } from './suggestions';
import { readJsonTree } from './syntax/json-tree';
import { LineIndex, resolve, withinLimits } from './syntax/tree';

export interface ProjectSettings {
  inherited: InheritedFields;
  /** The only agents allowed, and the file that says so. */
  available?: { agents: AgentName[]; file: string };
  /** What is wrong with the settings, as diagnostics of a workflow that depends on them. */
  diagnostics: Diagnostic[];
}

export const NO_SETTINGS: ProjectSettings = { inherited: {}, diagnostics: [] };

/** `name` is what messages call the file. `message` says why it has no text. */
type SettingsFile = { name: string } & ({ text: string } | { message: string });

type SettingsData = z.infer<typeof settingsSchema>;

const FIELDS = fieldsOf(settingsSchema, []);
const KEYS = FIELDS.all.map(({ key }) => key).filter((key) => key !== '$schema');

/** A later file overrides an earlier one, field by field. */
export function parseSettings(files: SettingsFile[]): ProjectSettings {
  const read = files.map((file) => ({ name: file.name, ...readSettings(file) }));
  const diagnostics = read.flatMap((each) => each.diagnostics);
  const data = read.reduce<SettingsData>((all, each) => ({ ...all, ...each.data }), {});
  const fileOf = (key: keyof SettingsData): string =>
    read.findLast((each) => key in each.data)?.name ?? '';

  const { maxConcurrency, taskAutoAccepted, dagAutoAccepted, defaultAgent } = data;
  const agents = data.availableAgents ?? BUILT_IN_NAMES;
  const couldBe = defaultAgent ? [defaultAgent] : NATIVE_NAMES;
  // As in CodeDAG, the first available agent stands in for a default that is not.
  const agent = couldBe.every((name) => agents.includes(name)) ? defaultAgent : agents[0];
  if (defaultAgent && agent !== defaultAgent) {
    const message = `The defaultAgent of ${fileOf('defaultAgent')}, ${defaultAgent}, is not among the availableAgents of ${fileOf('availableAgents')}, so tasks use ${agent}. Change one of the two.`;
    diagnostics.push({ severity: 'warning', code: 'unavailable-agent', message, ...FILE_START });
  }
  return {
    inherited: {
      maxConcurrency,
      finalReview: isReviewed(dagAutoAccepted),
      defaults: { agent, review: isReviewed(taskAutoAccepted) },
    },
    available: data.availableAgents && { agents, file: fileOf('availableAgents') },
    diagnostics,
  };
}

function isReviewed(acceptance: string | undefined): boolean | undefined {
  return acceptance === undefined ? undefined : acceptance === 'none';
}

function readSettings(file: SettingsFile): { data: SettingsData; diagnostics: Diagnostic[] } {
  const ofWorkflow = (severity: Diagnostic['severity'], message: string): Diagnostic => ({
    severity,
    code: severity === 'error' ? 'invalid-settings' : 'ignored-setting',
    message,
    ...FILE_START,
  });
  if (!('text' in file)) return { data: {}, diagnostics: [ofWorkflow('error', file.message)] };
  const text = file.text.replace(/\r(?!\n)/g, '\n');
  const report = new Report(new LineIndex(text));
  const data = readData(text, report) ?? {};
  const diagnostics = report
    .diagnostics()
    .map(({ severity, line, column, message }) =>
      ofWorkflow(severity, `${file.name}:${line}:${column}: ${message}`),
    );
  return { data, diagnostics };
}

function readData(text: string, report: Report): SettingsData | null {
  const tree = withinLimits(() => readJsonTree(text));
  if ('faults' in tree) {
    for (const fault of tree.faults) {
      report.error(fault, fault.code, fault.message.replace('the workflow', 'the settings'));
    }
    return null;
  }
  const { root } = tree;
  // Emptiness may be what is left of a review gate, so it does not pass in silence.
  if (!root) {
    const message = 'The file has no settings. Write {} if that is meant.';
    report.warn({ start: 0, end: 0 }, 'empty', message);
    return null;
  }
  if (root.kind !== 'mapping') {
    const message =
      'The settings are one object. Put them between { and }, even if there are none.';
    report.error(root, 'syntax', message);
    return null;
  }
  for (const { key, value } of root.entries) {
    if (!FIELDS.find(key.text) || !isBlank(resolve(value))) continue;
    report.warn(
      value,
      'empty',
      `${quote(key.text)} is empty, and has no effect. Give it a value, or remove it.`,
    );
  }
  // CodeDAG only warns of these too, and a later version of it may have more settings.
  const reading = readFields(root, FIELDS, report, (key, given) => {
    const remedy = didYouMean(suggestKeys(key.text, FIELDS, given)) ?? `Use ${alternatives(KEYS)}.`;
    report.warn(key, 'unknown-key', `Unknown setting ${quote(key.text)} has no effect. ${remedy}`);
  });
  return checkValues(settingsSchema, reading, text, report);
}
