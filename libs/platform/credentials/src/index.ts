export * from './rights.ts';
export * from './service-rights.ts';
export * from './tokens.ts';
