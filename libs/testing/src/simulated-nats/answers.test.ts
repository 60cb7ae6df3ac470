import { Bus, headerLine, publish } from '@muster/platform/nats';
import { expect, it } from 'vitest';
import { onCleanup, tempDir } from '../cleanup.ts';
import { testContext } from '../context.ts';
import { reservePort } from '../lab/index.ts';
import { startNats } from '../nats.ts';
import { listenAsNats } from './listen.ts';

/** The fields of answers, and the headers, that Muster reads and that hold no time. */
const FIELDS = [
  ...['error', 'err_code', 'seq', 'purged', 'message', 'subject', 'data', 'num_pending'],
  ...['state', 'messages', 'first_seq', 'last_seq', 'subjects', 's.a', 's.b', 's.c'],
];
const HEADERS = ['Nats-Subject', 'Nats-Sequence', 'Nats-Last-Sequence', 'Nats-Num-Pending', 'Own'];

const CONFIG = { name: 'S', subjects: ['s.>'], max_msgs_per_subject: 2, allow_direct: true, allow_atomic: true };
const after = (sequence) => ({ 'Nats-Expected-Last-Sequence': sequence });
const replacing = (sequence) => ({ 'Nats-Expected-Last-Subject-Sequence': sequence });
const part = (id, place) => ({ 'Nats-Batch-Id': id, 'Nats-Batch-Sequence': place });
const commit = (id, place) => ({ ...part(id, place), 'Nats-Batch-Commit': 1 });

/** What a server answers to each of a row of requests, most of them at the edge of what it allows. */
async function transcriptOf({ url }) {
  const context = testContext();
  const bus = Bus.forService(context, { natsUrl: url });
  await bus.whenConnected(context.scope.signal);
  const lines = [];
  const linesOf = (fields) =>
    Object.entries(fields)
      .map((field) => headerLine(...field))
      .join('');
  const note = (asked, { headers, data }) => {
    const text = Buffer.from(data).toString();
    const body = text.startsWith('{') ? JSON.stringify(JSON.parse(text), FIELDS) : text;
    lines.push([asked, headers?.code, ...HEADERS.map((name) => headers?.get(name)), body].join(' '));
  };
  const ask = (subject, body, fields = {}) => {
    const asked = `${subject} ${JSON.stringify([body, fields])}:`;
    const takePart = (message) => (note(asked, message), message.headers?.code === 0);
    return bus.requests
      .send(subject, Buffer.from(JSON.stringify(body)), 10_000, { headers: linesOf(fields), takePart })
      .catch(({ name }) => name);
  };
  const tell = (subject, fields) => publish(bus.connection, subject, Buffer.from('0'), { headers: linesOf(fields) });
  const api = (operation, body = {}) => ask(`$JS.API.${operation}.S`, body);
  const look = async () => {
    await api('STREAM.INFO', { subjects_filter: 's.*' });
    await api('DIRECT.GET', { seq: 1, next_by_subj: '>', batch: 99 });
  };

  await ask('s.a', 0);
  await look();
  await api('STREAM.CREATE', CONFIG);
  await api('STREAM.CREATE', { ...CONFIG, max_msgs_per_subject: 3 });
  await look();
  for (const fields of [replacing(1), replacing(0), replacing(0), after(0), after(1), { Own: 'x' }])
    await ask('s.a', 1, fields);
  await ask('s.b', 2, replacing(3));
  await ask('s.b', 2, replacing(0));

  const batches = [
    [
      ['s.b', { ...part('whole', 1), ...after(4) }],
      ['s.c', commit('whole', 2)],
    ],
    [
      ['s.b', { ...part('late', 1), ...after(4) }],
      ['s.c', commit('late', 2)],
    ],
    [
      ['s.b', part('stale', 1)],
      ['s.c', { ...commit('stale', 2), ...replacing(1) }],
    ],
    [
      ['s.b', part('twice', 1)],
      ['s.b', { ...commit('twice', 2), ...replacing(5) }],
    ],
    [
      ['s.b', part('gap', 1)],
      ['s.c', commit('gap', 3)],
    ],
    [
      ['s.b', part('repeat', 1)],
      ['s.b', part('repeat', 1)],
      ['s.c', commit('repeat', 2)],
    ],
    [['s.c', commit('headless', 2)]],
    [
      ['s.b', part('unfinished', 1)],
      ['s.a', after(6)],
    ],
  ];
  for (const batch of batches) {
    const [subject, fields] = batch.pop();
    for (const earlier of batch) tell(...earlier);
    await ask(subject, 3, fields);
  }
  await look();
  for (const query of [
    { seq: 1 },
    { seq: 4 },
    { seq: 1, next_by_subj: 's.c' },
    { last_by_subj: 's.*' },
    { last_by_subj: 's.d' },
  ])
    await api('STREAM.MSG.GET', query);
  for (const query of [
    { seq: 1, batch: 1 },
    { seq: 5, batch: 9 },
    { seq: 99, batch: 1 },
  ])
    await api('DIRECT.GET', { ...query, next_by_subj: 's.b' });

  await api('STREAM.UPDATE', { ...CONFIG, max_msgs_per_subject: 1, max_msg_size: 99, allow_atomic: false });
  await ask('s.a', 'x'.repeat(99));
  await ask('s.a', 4, commit('disabled', 1));
  await api('STREAM.PURGE', { filter: 's.b', seq: 5 });
  await api('STREAM.PURGE', { filter: 's.b', seq: 6 });
  await ask('s.b', 4, replacing(5));
  await api('STREAM.PURGE');
  await look();
  await ask('s.a', 5, after(0));
  return lines;
}

it('answers as the real server does', async () => {
  const simulated = await listenAsNats({ dataDir: tempDir(), port: await reservePort() });
  onCleanup(simulated.stop);
  expect(await transcriptOf(simulated)).toEqual(await transcriptOf(await startNats()));
});
