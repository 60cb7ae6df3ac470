/** A spreadsheet would take these for a formula, a number, a date or a truth value. */
const NOT_TEXT = /^[=+\-@\t\r.\d]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]?\d/i;

/** For a cell that must stay text. A leading apostrophe tells a spreadsheet so. */
export const asText = (text: string): string => (NOT_TEXT.test(text) ? `'${text}` : text);

export const csvLine = (cells: readonly (string | number | undefined)[]): string =>
  cells.map((cell = '') => (/[",\r\n]/.test(String(cell)) ? `"${String(cell).replaceAll('"', '""')}"` : cell)).join();
