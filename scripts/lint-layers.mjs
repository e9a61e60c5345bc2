// The linter's rules about layers; docs/architecture.md gives the reasons.
// Plain JavaScript, because the linter loads it as it is.
import { dirname, relative, resolve, sep } from 'node:path';

const CLIENT = ['protocol', 'project', 'workflow', 'board', 'git/repository', 'git/inspect'];

/** The folders and files of `src` that each layer may import, besides itself and `common`. */
const MAY_IMPORT = {
  common: [],
  workflow: ['agents/catalogue', 'agents/declared', 'agents/descriptor'],
  protocol: ['workflow'],
  plan: ['workflow'],
  engine: ['workflow', 'plan', 'protocol/status', 'protocol/history'],
  journal: ['workflow/model', 'plan', 'engine'],
  git: [],
  project: ['workflow', 'git', 'board'],
  terminal: [],
  agents: ['terminal', 'workflow'],
  board: ['workflow'],
  executor: ['workflow', 'git', 'terminal', 'agents'],
  runner: [
    ...['workflow', 'protocol', 'plan', 'engine', 'journal', 'git', 'project'],
    ...['terminal', 'agents', 'board', 'executor'],
  ],
  extension: [
    ...CLIENT,
    'agents/catalogue',
    'agents/descriptor',
    'agents/locate',
    'agents/mcp-setup',
  ],
  cli: [...CLIENT, 'mcp', 'agents/locate'],
  mcp: CLIENT,
  webview: ['workflow', 'protocol'],
};

const ROOT = resolve(import.meta.dirname, '..');

/** Such as `git/inspect` or `webview/main`. Null outside `src` and `webview`. */
function moduleAt(file) {
  const path = relative(ROOT, file).replaceAll(sep, '/');
  return /^(?:src\/|(?=webview\/))(.+?)(?:\.tsx?)?$/.exec(path)?.[1] ?? null;
}

const layerOf = (module) => module.split('/')[0];

/** The module that `source` names, if it is in another layer than the file being linted. */
function otherLayersModule({ filename }, source) {
  if (typeof source?.value !== 'string' || !source.value.startsWith('.')) return null;
  const module = moduleAt(resolve(dirname(filename), source.value));
  return module && layerOf(module) !== layerOf(moduleAt(filename)) ? module : null;
}

const imports = {
  create(context) {
    const layer = layerOf(moduleAt(context.filename));
    const allowed = ['common', ...(MAY_IMPORT[layer] ?? [])];
    const check = ({ source }) => {
      const module = otherLayersModule(context, source);
      if (!module || allowed.includes(module) || allowed.includes(layerOf(module))) return;
      context.report({ node: source, message: `${layer} may not import ${module}.` });
    };
    return { ImportDeclaration: check, ImportExpression: check, TSImportType: check };
  },
};

/** A re-export would let a third layer use what it may not import. */
const noReExport = {
  create(context) {
    const report = (node, module) =>
      context.report({ node, message: `Do not re-export ${module}: it is another layer's.` });
    return {
      Program({ body }) {
        const imported = new Map();
        for (const statement of body) {
          const module = otherLayersModule(context, statement.source);
          if (!module) continue;
          if (statement.type !== 'ImportDeclaration') report(statement, module);
          else for (const { local } of statement.specifiers) imported.set(local.name, module);
        }
        for (const { type, source, specifiers, declaration } of body) {
          if (!type.startsWith('Export') || source) continue;
          const names =
            type === 'ExportDefaultDeclaration'
              ? [declaration]
              : (specifiers ?? []).map(({ local }) => local);
          for (const node of names)
            if (imported.has(node.name)) report(node, imported.get(node.name));
        }
      },
    };
  },
};

export default { meta: { name: 'layers' }, rules: { imports, 'no-re-export': noReExport } };
