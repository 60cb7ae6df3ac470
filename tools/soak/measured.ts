// The command, which also answers two signals with a file beside it.
import { renameSync, writeFileSync } from 'node:fs';
import { setFlagsFromString, writeHeapSnapshot } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { QUESTIONS, answerFile } from './questions.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc') as () => void;

function answer(question: keyof typeof QUESTIONS, write: (file: string) => unknown): void {
  const file = answerFile(process.argv[1] ?? '', process.pid, question);
  process.on(QUESTIONS[question], () => {
    write(`${file}.new`);
    renameSync(`${file}.new`, file);
  });
}

answer('bytes', (file) => {
  // Buffers are counted as freed only by the next collection.
  collectGarbage();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  writeFileSync(file, String(heapUsed + external));
});
answer('heapsnapshot', writeHeapSnapshot);

await import('../../apps/cli/src/main.ts');
