// build.mjs bundles these as strings.
declare module "*.pir" {
  const text: string;
  export default text;
}

declare module "*.rules" {
  const text: string;
  export default text;
}
