import { isIP } from 'node:net';
import { isLooseDnsName } from '@muster/contracts/core';
import * as z from 'zod';
import { quote } from '../problems.ts';
import { checkedText, line, listOf, mapOf, report, textLike } from './building.ts';
import { LIMITS } from './limits.ts';

const UNIX = 'unix://';

function isHost(text: string): boolean {
  if (isIP(text) !== 0) return !text.includes('%');
  const name = text.replace(/\.$/, '');
  // A name that ends in a number is a mistyped IP address.
  return isLooseDnsName(name) && !/(^|\.)\d+$/.test(name);
}

function evaluateHost(text: string): string | undefined {
  if (isHost(text)) return undefined;
  const cure = /:\d+$|\//.test(text) ? 'give it without a scheme, port or path' : 'write one like 192.0.2.10';
  return `${quote(text)} is not an IP address or a DNS name; ${cure}`;
}

function evaluateSocket(text: string): string | undefined {
  if (!/^unix:\/\/[/@][^\s\p{Cc}]*$/u.test(text) || text === `${UNIX}@`) {
    return `${quote(text)} is neither an absolute path nor an abstract socket; write unix:///path or unix://@name`;
  }
  return text.endsWith('/') ? `${quote(text)} is a directory; name the socket in it` : undefined;
}

export const host = checkedText(evaluateHost);

export const address = checkedText((text) => (text.startsWith(UNIX) ? evaluateSocket(text) : evaluateHost(text)))
  .max(256)
  .describe('An IP address, a DNS name, unix:///path or unix://@name.');

export const secondaryAddress = host.describe(
  'Of a dual-stack instance: its IP address of the other family. DNS and the router use both.',
);

export function requireTwoFamilies(
  payload: z.core.ParsePayload<{ address?: string; secondaryAddress?: string }>,
): void {
  const { address = '', secondaryAddress } = payload.value;
  if (secondaryAddress === undefined || [isIP(address), isIP(secondaryAddress)].sort().join() === '4,6') return;
  report(payload, ['secondaryAddress'], 'does not pair with address; give one IPv4 and one IPv6 address, or remove it');
}

export const isPortName = (text: string): boolean => /^[A-Za-z0-9]([-A-Za-z0-9]{0,60}[A-Za-z0-9])?$/.test(text);

export const notAPort = (given: string): string => `${given} is not a port; write a number from 1 to 65535`;

const outOfRange = { error: ({ input }: { input: unknown }) => notAPort(String(input)) };
export const portNumber = z.int().min(1, outOfRange).max(65_535, outOfRange);

export const ports = mapOf(
  textLike('a valid port name', isPortName, 'use up to 62 letters, digits and inner hyphens'),
  portNumber,
  LIMITS.ports,
).describe('Port numbers by name.');

export function refusePortsOnSocket(payload: z.core.ParsePayload<{ address?: string; ports?: object }>): void {
  const { address = '', ports = {} } = payload.value;
  if (address.startsWith(UNIX) && Object.keys(ports).length > 0) {
    report(payload, ['ports'], 'cannot go with a Unix socket; remove them, or give an IP address');
  }
}

export const tag = line(LIMITS.tagLength).min(1);
export const tags = listOf(tag, LIMITS.tags).describe('Words to pick instances of a service by.');
export const locality = line(2048).describe('Where it runs, as region/zone/subzone.');
export const network = line(2048).describe('The network in which the address can be reached.');
export const serviceAccount = line(253).describe('The account that an agent needs to report for it.');

export const weight = z
  .int()
  .min(0)
  .max(2 ** 32 - 1)
  .describe("Its share of the service's traffic. The default is 1.");
