import { readdirSync, readFileSync } from 'node:fs';

type Process = Readonly<{ pid: number; parent: number; session: number }>;

function readProcess(pid: string): Process[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The fields follow the command's name, which may itself hold spaces and brackets.
    const [, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return [{ pid: Number(pid), parent: Number(parent), session: Number(session) }];
  } catch {
    return []; // It has just ended.
  }
}

function listProcesses(): Process[] {
  if (process.platform !== 'linux') return [];
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readProcess);
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already, or runs as another user.
  }
}

export const killGroup = (leader: number): void => send(-leader, 'SIGKILL');

/** Kills a session's leader and all that descends from it; on Linux, also what has left its process group. */
export function killTree(leader: number): void {
  // Frozen processes start no others while the tree is read.
  send(-leader, 'SIGSTOP');
  const tree = new Set([leader]);
  try {
    const processes = listProcesses();
    for (const member of tree) {
      for (const { pid, parent, session } of processes) if (parent === member || session === member) tree.add(pid);
    }
  } catch {
    // Without /proc, the group is all that can be found.
  }
  killGroup(leader);
  for (const pid of tree) send(pid, 'SIGKILL');
}
