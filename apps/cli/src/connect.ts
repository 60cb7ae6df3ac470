import { readFileSync } from 'node:fs';
import { isDnsLabel, messageOf, MusterError } from '@muster/contracts/core';
import { addSettings, type Flags } from '@muster/platform/command';
import { duration, readSettings, setting, text, type Format } from '@muster/platform/runtime/settings';
import { Client, DEFAULT_URL, type WriteOptions } from '@muster/sdk/client';
import type { Command } from 'commander';
import { StaleWarnings } from './staleness.ts';

export const namespaceName: Format<string> = {
  placeholder: 'name',
  parse(given) {
    if (isDnsLabel(given)) return given;
    const cure = 'use at most 63 lower-case letters, digits and inner hyphens';
    throw new MusterError('usage', `${JSON.stringify(given)} is not a namespace's name; ${cure}`);
  },
};

const authorityFile: Format<string> = {
  placeholder: 'file',
  parse(path) {
    try {
      const pem = readFileSync(path, 'utf8');
      if (!pem.includes('BEGIN CERTIFICATE')) throw new Error('it holds no certificate');
      return pem;
    } catch (error) {
      throw new MusterError('usage', `cannot use ${path}: ${messageOf(error)}; name ca.crt from "muster init"`);
    }
  },
};

const namespaceSettings = { namespace: setting(namespaceName, 'the namespace') };
const managerSettings = { manager: setting(text('name'), 'who writes, if not "manifest"') };
const gatewaySettings = {
  url: setting(text('url'), "the gateway's URL", DEFAULT_URL),
  token: setting(text('token'), 'a bearer token'),
  ca: setting(authorityFile, "the authority that signed the gateway's certificate"),
  requestTimeout: setting(duration, 'how long to wait for an answer', '30s'),
};

/** What the flags of this file put among a command's options. */
export type ClientFlags = Readonly<{
  namespace?: string;
  allNamespaces?: boolean;
  manager?: string;
  takeOver?: boolean;
  dryRun?: boolean;
}>;

/** Adds the flags that say where the gateway is. They come last in the help, so add them last. */
export const addGatewayFlags = (command: Command): Command =>
  addSettings(command.optionsGroup('Gateway:'), gatewaySettings);

export function connect(flags: ClientFlags, warnings = new StaleWarnings()): Client {
  const { url, token, ca, requestTimeout } = readSettings(gatewaySettings, flags satisfies Flags);
  return new Client({ url, token, ca, timeoutMs: requestTimeout, onStale: warnings.warn });
}

export const addNamespaceFlag = (command: Command, description = 'the namespace, if not "default"'): Command =>
  addSettings(command, { namespace: { ...namespaceSettings.namespace, description } }, { namespace: 'n' });

/** Adds `-n` and `-A`. */
export const addScopeFlags = (command: Command, description?: string): Command =>
  addNamespaceFlag(command, description).option('-A, --all-namespaces', 'cover every namespace');

/** Undefined if neither the flag nor the variable names one. */
export const chosenNamespace = (flags: ClientFlags): string | undefined =>
  readSettings(namespaceSettings, flags).namespace;

export const namespaceOf = (flags: ClientFlags): string => chosenNamespace(flags) ?? 'default';

/** Undefined for all namespaces. */
export const scopeOf = (flags: ClientFlags): string | undefined =>
  flags.allNamespaces === true ? undefined : namespaceOf(flags);

/** Taking over has no variable, since it should be meant each time. */
export const addWriterFlags = (command: Command): Command =>
  addSettings(command, managerSettings).option('--take-over', 'write even what another manager owns');

export const writeOptionsOf = (flags: ClientFlags): WriteOptions => ({
  manager: readSettings(managerSettings, flags).manager,
  takeOver: flags.takeOver,
  dryRun: flags.dryRun,
});
