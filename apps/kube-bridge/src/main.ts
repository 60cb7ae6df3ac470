#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { kubeBridge } from './index.ts';

await serveOnly(kubeBridge);
