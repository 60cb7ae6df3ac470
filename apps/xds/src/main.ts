#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { xds } from './index.ts';

await serveOnly(xds);
