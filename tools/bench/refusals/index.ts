import type { Benchmark } from '../benchmark.ts';
import { refusedFiles } from './files.ts';
import { refusedRequests } from './requests.ts';

/** How long it takes to refuse what is past each limit, under a cap on the heap. */
export const refusals: Benchmark = async (run) => ({ ...(await refusedFiles(run)), ...(await refusedRequests(run)) });
