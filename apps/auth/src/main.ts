#!/usr/bin/env node
import { serveOnly } from '@muster/platform/command';
import { auth } from './index.ts';

await serveOnly(auth);
