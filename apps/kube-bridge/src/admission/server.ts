import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { messageOf } from '@muster/contracts/core';
import { bounded, followKeyPair } from '@muster/platform/http';
import { listen, type Address, type Context } from '@muster/platform/runtime';
import * as z from 'zod';
import { admissionRequest, type Reviewer } from './reviewer.ts';

export const ADMISSION_PATH = '/validate';
/** Twice the largest object that the API server takes, and some more. */
const LARGEST_BODY_BYTES = 8 * 1024 * 1024;
const TOO_LARGE = new Error(`it is larger than ${LARGEST_BODY_BYTES} bytes`);
const REVIEW = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' } as const;

const review = z.object({ request: admissionRequest });

interface KeyFiles {
  readonly certFile: string;
  readonly keyFile: string;
}

/** Serves the webhook until the scope ends. Throws at once if the files are of no use, and resolves once it listens. */
export function serveAdmission(context: Context, address: Address, files: KeyFiles, reviewer: Reviewer): Promise<void> {
  const { scope, log, metrics } = context;
  const reviews = metrics.counter('kube_admissions_total', 'Writes that the webhook has judged', ['outcome']);

  async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    if (request.method !== 'POST' || request.url?.split('?')[0] !== ADMISSION_PATH) {
      return [404, { message: `not found; POST an AdmissionReview to ${ADMISSION_PATH}` }];
    }
    const parsed = review.safeParse(await json(bounded(request, LARGEST_BODY_BYTES, TOO_LARGE)));
    if (!parsed.success) return [400, { message: `the body is no AdmissionReview: ${z.prettifyError(parsed.error)}` }];
    const denial = await reviewer.review(parsed.data.request);
    reviews.inc({ outcome: denial ? 'denied' : 'admitted' });
    return [200, { ...REVIEW, response: { uid: parsed.data.request.uid, allowed: !denial, status: denial } }];
  }

  const keys = followKeyPair(context, { what: "the webhook's certificate", ...files }, (renewed) =>
    server.setSecureContext(renewed),
  );
  const server = createServer(keys, (request, response) => {
    const send = ([status, body]: [number, object]): void => {
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    };
    answer(request).then(send, (error: unknown) =>
      send([error === TOO_LARGE ? 413 : 400, { message: `cannot read the body: ${messageOf(error)}` }]),
    );
  });

  return listen(server, address, '--admission-port', '--admission-host').then((url) => {
    scope.defer(() => server.close().closeAllConnections());
    log.info({ url: url + ADMISSION_PATH }, 'serving the admission webhook');
  });
}
