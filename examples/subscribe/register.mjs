// A web server that is its own agent, and leaves the fleet on Ctrl-C:  node register.mjs hello-1
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Muster } from 'muster-health';

const server = createServer((request, response) => response.end('hello\n'));
await once(server.listen(0, '127.0.0.1'), 'listening');

const registration = await new Muster().register({
  name: process.argv[2],
  service: 'hello',
  address: '127.0.0.1',
  ports: { http: server.address().port },
  checks: { listening: () => server.listening },
});
process.once('SIGINT', () => registration.close().then(() => server.close()));
console.log('registered');
