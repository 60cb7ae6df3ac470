#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { registration } from './index.ts';

await serveOnly(registration);
