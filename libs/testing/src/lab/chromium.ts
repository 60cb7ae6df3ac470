import { programPath } from './programs.ts';

/** Playwright's options for a browser that can reach nothing but loopback. */
export const chromiumOptions = (): { executablePath: string; args: string[] } => ({
  executablePath: programPath('chromium'),
  args: [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-gpu',
    '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ],
});
