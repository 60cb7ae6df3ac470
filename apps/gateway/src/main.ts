#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { gateway } from './index.ts';

await serveOnly(gateway);
