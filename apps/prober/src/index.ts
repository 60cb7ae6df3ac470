import { PROBER } from '@muster/contracts';
import { isDnsLabel, MusterError } from '@muster/contracts/core';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, setting, type Format } from '@muster/platform/runtime';
import { allowList } from './allow.ts';
import { Replica } from './replica.ts';

const locationName: Format<string> = {
  placeholder: 'name',
  parse(given) {
    if (isDnsLabel(given)) return given;
    const cure = 'use up to 63 lower-case letters, digits and inner hyphens';
    throw new MusterError('usage', `${JSON.stringify(given)} is no name for a location; ${cure}`);
  },
};

export const prober = defineService({
  name: PROBER,
  endpointPort: 7413,
  heap: 'tight',
  settings: {
    natsUrl: busSettings.natsUrl,
    credentials: busSettings.credentials,
    location: setting(locationName, 'where it probes from; the replicas of a location share its work', 'local'),
    allow: setting(allowList, 'the networks that it may connect to, or "public" for the internet; required'),
  },
  start(context, { allow, location, ...settings }) {
    if (!allow)
      throw new MusterError(
        'usage',
        'a prober connects only where it is allowed; give --allow, as in --allow 10.0.0.0/8,public',
      );
    new Replica(Bus.forService(context, { ...settings, cluster: location }), allow);
    return undefined;
  },
});
