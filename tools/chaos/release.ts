import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Release 0.1.0. */
export const RELEASE = '19ca226';

/** The file of the release's command. The first time, it is built from git in the user's cache. */
export function buildRelease(say: (line: string) => void): string {
  const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'muster', 'releases', RELEASE);
  const [archive, mark] = [join(folder, 'source.tar'), join(folder, 'built')];
  if (!existsSync(mark)) {
    say(`building ${RELEASE} in ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    execFileSync('git', ['archive', '--output', archive, RELEASE]);
    execFileSync('tar', ['-xf', archive], { cwd: folder });
    execFileSync('npm', ['run', '--silent', 'build'], { cwd: folder });
    writeFileSync(mark, '');
  }
  return join(folder, 'dist/muster.js');
}
