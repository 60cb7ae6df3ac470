import { expect, it } from 'vitest';
import { allowList } from './allow.ts';

it.each([
  { allow: '10.0.0.0/8, 192.0.2.7', yes: '10.1.2.3 ::ffff:10.1.2.3 192.0.2.7', no: '192.0.2.8 127.0.0.1 ::1' },
  {
    allow: 'public',
    yes: '203.0.113.1 2001:db8::1',
    no: '10.0.0.1 127.0.0.1 ::1 ::ffff:127.0.0.1 fd00::1 64:ff9b::a00:1',
  },
  { allow: 'public,10.0.0.0/8', yes: '203.0.113.1 10.0.0.1', no: '192.168.0.1' },
  {
    allow: '0.0.0.0/0,::/0,169.254.0.0/16',
    yes: '127.0.0.1 ::1',
    no: '169.254.169.254 ::ffff:169.254.169.254 fe80::1 fd00:ec2::254 0.0.0.0 ::',
  },
])('--allow $allow', ({ allow, yes, no }) => {
  const guard = allowList.parse(allow);
  expect(`${yes} ${no}`.split(' ').filter((ip) => guard(ip) === undefined)).toEqual(yes.split(' '));
});
