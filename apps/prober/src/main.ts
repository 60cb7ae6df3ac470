#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { prober } from './index.ts';

await serveOnly(prober);
