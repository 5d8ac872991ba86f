// SST refuses static imports in this file.
export default $config({
  app: () => ({ name: "muster", home: "aws", version: ">= 4.17.2", removal: "remove" }),
  run: async () => (await import("./infra/index.ts")).outputs,
});
