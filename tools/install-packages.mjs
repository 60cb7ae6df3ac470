// Installs the npm packages unless those of this lock file are already there. Plain JavaScript, since it runs first.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const stampFile = 'node_modules/.lock-hash';
const wanted = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');

if (!existsSync(stampFile) || readFileSync(stampFile, 'utf8') !== wanted) {
  console.log('Installing packages…');
  execSync('npm ci --include=dev --ignore-scripts --no-audit', { stdio: 'inherit' });
  writeFileSync(stampFile, wanted);
}
