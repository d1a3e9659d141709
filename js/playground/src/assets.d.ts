// build.mjs bundles these as strings.
declare module "*.pir" {
  const text: string;
  export default text;
}
