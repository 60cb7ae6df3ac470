export { lead, type Term } from './lead.ts';
