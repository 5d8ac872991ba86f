import type { InputOptions, JsonOption } from "../options.ts";
import { print, printJson, warn } from "../output.ts";
import { readInputOptions, readText } from "../reading.ts";
import { translate } from "./translate.ts";

export function importFile(filename: string, options: InputOptions & JsonOption): void {
  const conversion = translate({ filename, text: readText(filename), inputs: readInputOptions(options) });
  for (const warning of conversion.warnings) warn(warning);
  if (options.json) printJson(conversion);
  else print(conversion.workflow.trimEnd());
}
