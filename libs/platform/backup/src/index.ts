export { backUp } from './back-up.ts';
export { restore } from './restore.ts';
export { verify } from './verify.ts';
