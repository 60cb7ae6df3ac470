export { presentResource, type PresentedResource } from './present.ts';
export { formatProblem, type Place, type Problem } from './problems.ts';
export { LARGEST_FILE_BYTES } from './files/text.ts';
export { readDocuments, readManifests, type Blame } from './read.ts';
export { schemaOf } from './registry.ts';
export { unknownPorts } from './schema/checks.ts';
export { fields } from './schema/fields.ts';
export { translate, type Manifest, type Translation } from './translate.ts';
export { validateResource } from './validate.ts';
