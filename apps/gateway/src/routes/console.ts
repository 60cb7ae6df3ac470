import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import { route, type Route } from '../http/route.ts';

/** The build puts it beside the bundle. */
const FOLDER = new URL('console/', import.meta.url);

const FILES = [
  { id: 'getConsole', path: '/', file: 'index.html', type: 'text/html' },
  { id: 'getConsoleScript', path: '/console/app.js', file: 'app.js', type: 'text/javascript' },
  { id: 'getConsoleStyles', path: '/console/app.css', file: 'app.css', type: 'text/css' },
  { id: 'getConsoleIcon', path: '/console/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

/** The page holds a token and shows what anyone's check printed. Trusted Types keep any text from becoming markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

export const consoleRoutes = (): Route[] =>
  FILES.map(({ id, path, file, type }) =>
    route('GET', path, {
      id,
      summary: `The console's ${file}`,
      gives: { 200: { file: type } },
      reach: 'public',
      // Links pick up parameters on their way through chats and proxies.
      query: z.object({}),
      handle: async () => ({
        headers: {
          'Content-Type': `${type}; charset=utf-8`,
          'Content-Security-Policy': POLICY,
          'Referrer-Policy': 'no-referrer',
        },
        body: await readFile(new URL(file, FOLDER)),
      }),
    }),
  );
