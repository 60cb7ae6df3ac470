export { post, type Delivery, type Receipt } from './post.ts';
export { keepSecrets, withoutSecrets } from './secrets.ts';
