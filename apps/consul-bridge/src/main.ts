#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { consulBridge } from './index.ts';

await serveOnly(consulBridge);
