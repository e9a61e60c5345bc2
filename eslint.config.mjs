import js from '@eslint/js';
import { createTypeScriptImportResolver } from 'eslint-import-resolver-typescript';
import { importX } from 'eslint-plugin-import-x';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';

const client = ['protocol', 'project', 'workflow', 'board', 'git/repository.ts', 'git/inspect.ts'];

/** What each folder of `src` may import besides itself and `common`; see docs/architecture.md. */
const layers = {
  common: [],
  workflow: ['agents/catalogue.ts', 'agents/descriptor.ts'],
  protocol: ['workflow'],
  plan: ['workflow'],
  engine: ['workflow', 'plan', 'protocol/status.ts'],
  journal: ['workflow/model.ts', 'plan', 'engine'],
  git: [],
  project: ['workflow', 'git'],
  terminal: [],
  agents: ['terminal', 'workflow'],
  board: ['workflow'],
  executor: ['workflow', 'git', 'terminal', 'agents'],
  runner: [
    ...['workflow', 'protocol', 'plan', 'engine', 'journal', 'git', 'project'],
    ...['terminal', 'agents', 'board', 'executor'],
  ],
  extension: [...client, 'agents/locate.ts', 'agents/mcp-setup.ts'],
  cli: [...client, 'mcp', 'agents/locate.ts'],
  mcp: client,
};

const zone = (target, allowed) => ({
  target,
  from: './src',
  except: [...new Set(['common', ...allowed])].map((layer) => `./${layer}`),
});
const zones = [
  ...Object.entries(layers).map(([layer, allowed]) => zone(`./src/${layer}`, [layer, ...allowed])),
  zone('./webview', ['workflow', 'protocol']),
];

const editorApi = { group: ['vscode'], message: 'Only src/extension talks to the editor.' };
const nodeApi = { group: ['node:*'], message: 'This layer runs in a browser too.' };
const nodeIo = {
  group: ['node:*', '!node:crypto', '!node:util'],
  message: 'This layer does no I/O.',
};
const typesOnly = (layer) => ({
  group: [`**/${layer}/*`],
  allowTypeImports: true,
  message: `Import only types from ${layer}.`,
});
const restrict = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

export default defineConfig(
  globalIgnores(['dist', 'test/artifacts', '.vscode-test']),
  js.configs.recommended,
  {
    files: ['**/*.{ts,tsx,mts}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{src,webview}/**/*.{ts,tsx}'],
    plugins: { 'import-x': importX },
    settings: {
      ...importX.flatConfigs.typescript.settings,
      'import-x/resolver-next': [createTypeScriptImportResolver()],
    },
    rules: {
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/no-restricted-paths': ['error', { zones }],
    },
  },
  restrict(['src/!(extension)/**/*.ts'], editorApi),
  restrict(['src/workflow/**/*.ts', 'src/agents/**/{catalogue,descriptor}.ts'], editorApi, nodeApi),
  restrict(['src/{plan,engine}/**/*.ts'], editorApi, nodeIo),
  restrict(['webview/**/*.{ts,tsx}'], editorApi, nodeApi, typesOnly('protocol')),
  {
    // Tests carry no annotations, so the rules about `any` would only see noise.
    files: ['test/**/*.ts'],
    rules: Object.fromEntries(
      [
        'explicit-function-return-type',
        'no-non-null-assertion',
        'no-unsafe-argument',
        'no-unsafe-assignment',
        'no-unsafe-call',
        'no-unsafe-member-access',
        'no-unsafe-return',
        'restrict-template-expressions',
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
);
