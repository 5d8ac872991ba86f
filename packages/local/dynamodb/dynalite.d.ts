declare module "dynalite/actions/*" {
  type Failure = Error & { statusCode?: number; body?: { __type: string; message?: string } };
  export default function act(
    store: object,
    input: object,
    done: (error: Failure | null, output: object) => void,
  ): void;
}

declare module "dynalite/validations/index.js" {
  const validations: {
    checkTypes(input: unknown, types: object): object;
    checkValidations(input: object, types: object, custom: unknown, store: object): void;
  };
  export default validations;
}

declare module "dynalite/validations/*" {
  const rules: { types: object; custom?: unknown };
  export default rules;
}
