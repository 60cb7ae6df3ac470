import { writeFile } from 'node:fs/promises';
import { references } from './references.ts';

for (const [path, text] of Object.entries(await references())) await writeFile(path, text);
