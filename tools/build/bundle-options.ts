import type { BuildOptions, Plugin } from 'esbuild';

/** From Node 22 on, importing node:http reads its WebSocket, which loads all of undici. Requiring it does not. */
const requireHttp: Plugin = {
  name: 'require-http',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'http', namespace: 'required' } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'required' }, () => ({
      contents: "module.exports = require('node:http');",
    }));
  },
};

export const forNode: BuildOptions = {
  // Beside the entry, so that code finds the console whether or not it is in a chunk.
  chunkNames: '[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  legalComments: 'linked',
  // Bundled CommonJS packages load Node's own modules with require.
  banner: { js: "import { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);" },
  // V8 keeps the source in memory. Names stay, so that a stack in a log can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  plugins: [requireHttp],
  logLevel: 'warning',
};
