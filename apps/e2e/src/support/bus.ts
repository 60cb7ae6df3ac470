export { applyOver, connectTo, stallWatch, untilDelivered } from '@muster/testing/bus';
