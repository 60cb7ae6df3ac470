#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { consulApi } from './index.ts';

await serveOnly(consulApi);
