const failure = (code: number, err_code: number, description: string): Failure => ({
  error: { code, err_code, description },
});

export type Failure = Readonly<{ error: Readonly<{ code: number; err_code: number; description: string }> }>;

/** JetStream's answers to what it refuses. */
export const ERRORS = {
  noConsumer: failure(404, 10014, 'consumer not found'),
  noMessage: failure(404, 10037, 'no message found'),
  noStream: failure(404, 10059, 'stream not found'),
  nameInUse: failure(400, 10058, 'stream name already in use with a different configuration'),
  tooLarge: failure(400, 10054, 'message size exceeds maximum allowed'),
  wrongLast: (sequence: number): Failure => failure(400, 10071, `wrong last sequence: ${sequence}`),
  writtenInBatch: failure(400, 10164, 'wrong last sequence'),
  batchesDisabled: failure(400, 10174, 'atomic publish is disabled'),
  incompleteBatch: failure(400, 10176, 'atomic publish batch is incomplete'),
};
