#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { incidents } from './index.ts';

await serveOnly(incidents);
