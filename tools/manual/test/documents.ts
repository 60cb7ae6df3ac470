import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { rootCertificates } from 'node:tls';
import { formatProblem, readManifests } from '@muster/domain/manifests';
import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { loadConfig } from '../../../apps/agent/src/config/load.ts';
import { muster } from '../../../apps/e2e/src/support/muster.ts';
import { checkRoute, fileWith, type Product } from './product.ts';

export async function checkYaml(text: string, product: Product): Promise<void> {
  const documents = parseAllDocuments(text);
  expect(documents.flatMap(({ errors }) => errors)).toEqual([]);
  const value = documents[0].toJS();
  if (value.apiVersion) return checkManifests(text, value, product);
  if (value.scrape_configs) return checkPrometheus(text, product);
  // A list of checks may be shown without the workload around it.
  const checks = Array.isArray(value) ? value : Object.keys(value).join() === 'checks' && value.checks;
  checkAgentFile(checks ? stringify({ workloads: [{ group: 'web', checks }] }) : text, value.nats);
}

async function checkManifests(text: string, first, { cluster }: Product): Promise<void> {
  const { manifests, errors, warnings } = readManifests(Buffer.from(text), { file: 'example', namespace: 'default' });
  const isForKubernetes = first.spec?.secretRef !== undefined || manifests.length + errors.length === 0;
  if (!isForKubernetes) return expect([...errors, ...warnings].map(formatProblem)).toEqual([]);
  const input = text.replace(/(metadata: .*namespace: )\w+/, '$1default');
  await cluster?.kubectl(['apply', '--dry-run=server', '--validate=strict', '-f', '-'], { input });
}

async function checkPrometheus(text: string, product: Product): Promise<void> {
  for (const [url] of text.matchAll(/http:\S+:7400\S+/g)) checkRoute(product, 'GET', url);
  await product.run('prometheus', 'promtool', ['check', 'config', fileWith('prometheus.yaml', text)]);
}

function checkAgentFile(text: string, { caFile, tokenFile } = {}): void {
  const config = fileWith('agent.yaml', text.replaceAll('/etc/muster/', ''));
  for (const name of [caFile, tokenFile].filter(Boolean)) {
    const path = resolve(dirname(config), name.replace(/^.*\//, ''));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, rootCertificates[0]);
  }
  loadConfig({ config, natsUrl: undefined }, { name: 'vm-1', address: '192.0.2.10', env: {} });
}

/** A Consul service definition. */
export async function checkConsul(text: string, extension: string): Promise<void> {
  const { code, stderr } = await muster(['convert', '-f', fileWith(`service.${extension}`, text)]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
}

/** Whether every field that is shown is in the sample, with a value of the same type. */
function isShapedLike(shown: unknown, sample: unknown): boolean {
  if (typeof shown !== typeof sample || Array.isArray(shown) !== Array.isArray(sample)) return false;
  if (Array.isArray(shown)) return sample.length === 0 || shown.every((item) => isShapedLike(item, sample[0]));
  return typeof shown !== 'object' || Object.entries(shown).every(([key, part]) => isShapedLike(part, sample[key]));
}

export async function checkJson(text: string, product: Product): Promise<void> {
  const value = JSON.parse(text);
  if (value.apiVersion ?? value.workloads) return checkYaml(text, product);
  if (typeof (value.service ?? value.services) === 'object') return checkConsul(text, 'json');
  const isReal = product.samples.some((sample) => sample.type === value.type && isShapedLike(value, sample));
  expect(isReal, 'it has the fields of something that Muster sends').toBe(true);
}

/** Server-sent events, whose data may end in `…`. */
export async function checkEvents(text: string, product: Product): Promise<void> {
  const events = [];
  createParser({ onEvent: (event) => events.push(event), onError: expect.unreachable }).feed(`${text}\n`);
  const { content } = product.openApi.paths['/v1/events'].get.responses[200];
  for (const { event, data } of events) {
    expect(Object.keys(content['text/event-stream']['x-events'])).toContain(event);
    await checkJson(data.replace(',…', ''), product);
  }
}
