import { MusterError } from '@muster/contracts/core';
import { port, setting, text } from '@muster/platform/runtime';
import type { Adapter } from '../adapter.ts';
import { toUse } from '../rights.ts';
import { Reviewer } from './reviewer.ts';
import { serveAdmission } from './server.ts';

interface AdmissionSettings {
  readonly admissionHost: string;
  readonly admissionPort: number;
  readonly admissionTlsCert: string | undefined;
  readonly admissionTlsKey: string | undefined;
}

/** The validating webhook for members and rolls. It reads nothing of Muster, so every replica serves it. */
export const admission: Adapter<AdmissionSettings> = {
  name: 'admission',
  rights: {
    observe: [],
    manage: [toUse({ group: 'authorization.k8s.io', plural: 'subjectaccessreviews' }, ['create'])],
  },
  settings: {
    admissionHost: setting(text('address'), 'where to serve the admission webhook', '127.0.0.1'),
    admissionPort: setting(port, "the admission webhook's port", '7443'),
    admissionTlsCert: setting(text('file'), "the admission webhook's certificate; without one it is not served"),
    admissionTlsKey: setting(text('file'), "that certificate's key"),
  },
  open({ context, api }, settings) {
    const { admissionHost: host, admissionPort, admissionTlsCert: certFile, admissionTlsKey: keyFile } = settings;
    if (certFile !== undefined && keyFile !== undefined) {
      let problem: string | undefined = 'the webhook does not listen yet';
      context.readyWhen('admission', () => problem);
      serveAdmission(context, { host, port: admissionPort }, { certFile, keyFile }, new Reviewer(api)).then(
        () => (problem = undefined),
        context.exit,
      );
    } else if ((certFile ?? keyFile) !== undefined) {
      throw new MusterError('usage', '--admission-tls-cert and --admission-tls-key go together; give both');
    }
    return () => undefined;
  },
};
