import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const tests = ['**/*.test.ts', '**/test/**', 'apps/e2e/**'];

/** Services meet only on the bus: none imports another, and only the command line loads them. */
const layers = {
  pure: ['pure'],
  lib: ['pure', 'lib'],
  testing: ['pure', 'lib', 'testing'],
  service: ['pure', 'lib'],
  launcher: ['pure', 'lib', 'service'],
  e2e: ['pure', 'lib'],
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
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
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
);
