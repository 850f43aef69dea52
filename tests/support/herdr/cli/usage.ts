export function usageError(message: string): number {
  console.error(`error: ${message}\nrun 'herdr --help' for usage`);
  return 2;
}

export function failure(code: string, message: string, id?: string): number {
  console.error(JSON.stringify({ id, error: { code, message } }));
  return 1;
}
