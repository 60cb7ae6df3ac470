export { domainSettings, viewSettings, type ViewSettings } from './settings.ts';
export { followTraffic, serviceKey, TrafficView, type InstanceChange } from './view.ts';
