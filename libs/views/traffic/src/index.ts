export { NodeView } from './nodes.ts';
export { announceProgress, PROGRESS_EVERY_MS } from './progress.ts';
export { Resolver } from './resolver.ts';
export { datacenterSettings, domainSettings, viewSettings, type ViewSettings } from './settings.ts';
export { openTraffic, serviceKey, TrafficView, type InstanceChange } from './view.ts';
export { ancestorsOf, NamesAbove } from './names-above.ts';
