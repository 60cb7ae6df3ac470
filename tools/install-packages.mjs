// Installs the npm packages unless those of this lock file are already there. Plain JavaScript, since it runs first.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const stampFile = 'node_modules/.lock-hash';
const wanted = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');

if (!existsSync(stampFile) || readFileSync(stampFile, 'utf8') !== wanted) {
  console.log('Installing packages…');
  // The last two undo what an npm that runs this script may pass on.
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-global --no-dry-run', { stdio: 'inherit' });
  writeFileSync(stampFile, wanted);
}
