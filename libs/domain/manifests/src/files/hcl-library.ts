/** Gives what `parseHcl` needs. The library is large, so only who has HCL to read loads it. */
export async function loadHclLibrary(): Promise<(hcl: string) => string> {
  // It lifts the limit for the whole process.
  const { stackTraceLimit } = Error;
  try {
    return (await import('js-hcl-parser')).default.parse;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
