import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const tests = ['**/*.test.ts', '**/test/**', 'apps/e2e/**'];

/** What each layer may import. Services meet only on the bus: none imports another, and only the command line loads them. */
const libs = ['contracts', 'domain', 'platform', 'agent', 'views', 'sdk'];
const layers = {
  contracts: [],
  domain: ['contracts', 'domain'],
  platform: ['contracts', 'platform'],
  agent: ['contracts', 'domain', 'platform', 'agent'],
  views: ['contracts', 'domain', 'platform'],
  sdk: ['contracts', 'domain', 'agent'],
  testing: [...libs, 'testing'],
  service: libs,
  launcher: [...libs, 'service'],
  e2e: [...libs, 'service', 'launcher', 'testing'],
};

/** Decisions are given the time, and services a clock. These run on no clock but the machine's. */
const onRealTime = [
  'apps/{cli,console}/**',
  'libs/{sdk,testing}/**',
  'libs/platform/{nats-server,process}/**',
  'libs/platform/runtime/src/clock.ts',
];
const message = 'Take the time as an argument, or use the clock of the context.';
const noClock = {
  'no-restricted-globals': [
    'error',
    ...['performance', 'setTimeout', 'setInterval'].map((name) => ({ name, message })),
  ],
  'no-restricted-properties': [
    'error',
    { object: 'Date', property: 'now', message },
    { object: 'AbortSignal', property: 'timeout', message },
    { object: 'process', property: 'hrtime', message },
  ],
  'no-restricted-syntax': ['error', { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message }],
  'no-restricted-imports': [
    'error',
    { name: 'node:timers/promises', importNames: ['setTimeout', 'setInterval'], message },
    { name: 'node:perf_hooks', message },
  ],
};

const boundaries = (alsoAllowed) => ({
  '@nx/enforce-module-boundaries': [
    'error',
    {
      // The command line loads code on demand so that it starts fast.
      checkDynamicDependenciesExceptions: ['@muster/**'],
      // For the version.
      allow: ['../../../package.json', '../../../../package.json'],
      ignoredCircularDependencies: [['testing', '*']],
      depConstraints: Object.entries(layers).map(([sourceTag, tags]) => ({
        sourceTag,
        onlyDependOnLibsWithTags: [...tags, ...alsoAllowed],
      })),
    },
  ],
});

export default defineConfig(
  { ignores: ['dist', 'dist-images', '.nx', 'libs/contracts/src/generated'] },
  js.configs.recommended,
  { files: ['**/*.{js,mjs}'], rules: { 'no-undef': 'off' } },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: tests,
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: './tsconfig.json' } },
    rules: {
      // A service's `View` is the type of what its `openView` returns, so that each table is listed once.
      '@typescript-eslint/explicit-function-return-type': [
        'error',
        { allowExpressions: true, allowedNames: ['openView'] },
      ],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true, allowBoolean: true }],
    },
  },
  {
    files: ['apps/console/**/*.{ts,tsx}'],
    ignores: tests,
    languageOptions: { parserOptions: { project: './apps/console/tsconfig.json' } },
  },
  { files: tests.map((pattern) => [pattern, '**/*.ts']), extends: [ts.configs.recommended] },
  { files: ['{apps,libs}/**/*.{ts,tsx}'], plugins: { '@nx': nx }, rules: boundaries([]) },
  { files: tests.map((pattern) => [pattern, '{apps,libs}/**/*.ts']), rules: boundaries(['testing']) },
  { files: ['{apps,libs}/**/*.ts'], ignores: [...tests, ...onRealTime], rules: noClock },
);
