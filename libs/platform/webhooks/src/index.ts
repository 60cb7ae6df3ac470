export { post, type Delivery, type Receipt } from './post.ts';
