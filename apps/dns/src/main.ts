#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { dns } from './index.ts';

await serveOnly(dns);
