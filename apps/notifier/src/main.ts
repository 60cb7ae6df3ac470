#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { notifier } from './index.ts';

await serveOnly(notifier);
