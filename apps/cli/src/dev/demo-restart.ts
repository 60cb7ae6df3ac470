// The demo's action, a program of its own. As `systemctl restart` does, it asks the servers' supervisor and waits.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';

const [host = '', port = '', name = ''] = process.argv.slice(2);
const answer = await text(connect({ host, port: Number(port) }).end(name));
console.log(answer);
process.exitCode = answer.startsWith('restarted') ? 0 : 1;
