declare module 'js-hcl-parser' {
  const library: {
    /** Gives JSON, or a message that starts with "unable to". */
    readonly parse: (hcl: string) => string;
  };
  export default library;
}
