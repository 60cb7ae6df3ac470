#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { healthAggregation } from './index.ts';

await serveOnly(healthAggregation);
