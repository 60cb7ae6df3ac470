// The simulator's thread, which answers each plan with its outcome.
import { parentPort } from 'node:worker_threads';
import { run, type Plan } from './run.ts';

parentPort?.on('message', (plan: Plan) => void run(plan).then((outcome) => parentPort?.postMessage(outcome)));
