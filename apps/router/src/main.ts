#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { router } from './index.ts';

await serveOnly(router);
