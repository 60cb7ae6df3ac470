import {
  isHcl,
  LARGEST_MANIFESTS_BYTES,
  noTranslation,
  parseHcl,
  readManifests,
  textOfFile,
  unreadable,
  type Document,
} from '@muster/domain/manifests';
import { loadHclLibrary } from '@muster/domain/manifests/hcl-library';
import { manifestReader, type Reader } from './manifest-files.ts';

/** Reads manifests, and hands Consul's definitions, in JSON or HCL, to `onConsul`. */
export const readerWithConsul = (onConsul: (definition: Document) => void): Reader => ({
  extensions: [...manifestReader.extensions, '.hcl'],
  async read(bytes, { file, namespace }) {
    let document;
    try {
      if (isHcl(textOfFile(bytes, LARGEST_MANIFESTS_BYTES), file))
        document = parseHcl(textOfFile(bytes), file, await loadHclLibrary());
    } catch (error) {
      return { ...noTranslation(), errors: [unreadable(file, error)] };
    }
    if (!document) return readManifests(bytes, { file, namespace, onConsul });
    // What a file of settings holds is named in warnings, and a misspelt "service" in an error.
    onConsul(document);
    return noTranslation();
  },
});
