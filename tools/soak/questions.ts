/** The signal by which a service is asked for the bytes that it has in use, or for a snapshot of its heap. */
export const QUESTIONS = { bytes: 'SIGUSR2', heapsnapshot: 'SIGURG' } as const;

export const answerFile = (command: string, pid: number | undefined, question: keyof typeof QUESTIONS): string =>
  `${command}.${pid}.${question}`;
