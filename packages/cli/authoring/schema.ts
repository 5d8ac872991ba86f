import { jsonSchema } from "#core/workflow/schema/workflow";
import { printJson } from "../output.ts";

export function schema(): void {
  printJson(jsonSchema());
}
