#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { remediation } from './index.ts';

await serveOnly(remediation);
