// The tutorial's service. It knows nothing of Muster, and a request for /crash ends it.
import { createServer } from 'node:http';

createServer((request, response) => {
  if (request.url === '/crash') response.end('crashing\n', () => process.exit(1));
  else response.end('hello from the shop\n');
}).listen(8080, '127.0.0.1');
