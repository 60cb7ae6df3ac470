import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { expect, it } from 'vitest';
import { findAuthorities } from './authorities.ts';

const pem = (name) => `-----BEGIN CERTIFICATE-----\n${name}\n-----END CERTIFICATE-----`;

it.runIf(process.platform === 'linux')(
  'reads the bundle, every file of each folder and the extra file, once each',
  () => {
    const root = tempDir();
    const at = (path) => join(root, path);
    for (const folder of ['one', 'one/nested', 'two']) mkdirSync(at(folder));
    writeFileSync(at('bundle'), `# A comment\n${pem('a')}\n${pem('b')}\n`);
    writeFileSync(at('one/any-name'), pem('c'));
    writeFileSync(at('one/README'), 'no certificate');
    writeFileSync(at('two/d.crt'), pem('d'));
    writeFileSync(at('extra'), pem('e'));
    symlinkSync('any-name', at('one/1234abcd.0'));
    symlinkSync('gone', at('one/dangling'));
    const env = {
      SSL_CERT_FILE: at('bundle'),
      SSL_CERT_DIR: ['one', 'absent', 'two'].map(at).join(':'),
      NODE_EXTRA_CA_CERTS: at('extra'),
    };
    expect(findAuthorities(env)).toEqual([...'abcde'].map(pem));
    expect(findAuthorities({ SSL_CERT_FILE: at('absent'), SSL_CERT_DIR: at('absent') })).toEqual([]);
    expect(findAuthorities({}).length).toBeGreaterThan(0);
  },
);
