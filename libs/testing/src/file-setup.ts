import { afterAll, afterEach } from 'vitest';
import { cleanUpFile } from './cleanup.ts';
import { recentOutput } from './transcripts.ts';

afterEach(({ task }) => {
  const output = task.result?.state === 'fail' ? recentOutput() : '';
  if (output !== '') console.error(output);
});

afterAll(cleanUpFile);
