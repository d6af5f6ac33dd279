/** The build bundles a kernel file as its text. */
declare module "*.tk" {
  const source: string;
  export default source;
}
