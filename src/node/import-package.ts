/** The name is a variable, so that neither a bundler nor the type checker insists on an optional package. */
export function importPackage<Exports>(name: string): Promise<Exports> {
  return import(/* @vite-ignore */ name);
}
