import { mkdir, readFile, writeFile } from 'node:fs/promises';
import ts from 'typescript';

/** All that the SDK's types reach. Each is turned into declarations by itself, which needs no run of the compiler. */
const SOURCES = {
  index: 'libs/sdk/src/index.ts',
  muster: 'libs/sdk/src/muster.ts',
  types: 'libs/sdk/src/types.ts',
  errors: 'libs/contracts/src/core/errors.ts',
};

/** Writes the SDK's .d.ts files, which import nothing but each other. */
export async function writeDeclarations(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [name, fileName] of Object.entries(SOURCES)) {
    const { outputText, diagnostics = [] } = ts.transpileDeclaration(await readFile(fileName, 'utf8'), { fileName });
    const [flaw] = diagnostics;
    if (flaw) throw new Error(`${fileName}: ${ts.flattenDiagnosticMessageText(flaw.messageText, '\n')}`);
    const text = outputText.replace(/from '([^']+)'/g, (_all, path: string) => {
      const target = path === '@muster/contracts/core' ? 'errors' : path.replace(/^\.\/|\.ts$/g, '');
      if (!(target in SOURCES)) throw new Error(`${fileName}: its public types use ${path}, which is not shipped`);
      return `from '../${target}.js'`;
    });
    await writeFile(`${folder}/${name}.d.ts`, text);
  }
}
