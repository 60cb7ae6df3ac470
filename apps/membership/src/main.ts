#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { membership } from './index.ts';

await serveOnly(membership);
