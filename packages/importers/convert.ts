import { InputError } from "#core/errors";
import { fromBlueprint } from "./cloudify/translate.ts";
import { formatOf } from "./detect.ts";
import { fromHeat } from "./heat/translate.ts";
import { fromOpenPai } from "./openpai/job.ts";
import { fromNni } from "./openpai/nni.ts";
import { parse } from "./parse.ts";
import { linesOf, Report } from "./report.ts";
import type { Source } from "./source.ts";
import { print } from "./workflow.ts";

export interface Conversion {
  /** YAML that needs no further inputs. Its paths start from the source's folder. */
  workflow: string;
  warnings: string[];
  /** The source asks to be simulated and not run. */
  simulate: boolean;
}

const translators = { cloudify: fromBlueprint, heat: fromHeat, openpai: fromOpenPai, nni: fromNni };

export function convert(source: Source): Conversion {
  const { filename, text } = source;
  const format = formatOf(text);
  if (!format) {
    throw new InputError(
      `${filename}:1:1  This is not a Cloudify blueprint, a Heat template, an OpenPAI job or an NNI experiment.`,
    );
  }
  const report = new Report();
  const root = parse(filename, format === "openpai" ? withoutComments(text) : text, report);
  const translation = translators[format](root, source);
  report.throwErrors();
  return {
    workflow: print(translation, report),
    warnings: linesOf(report.warnings),
    simulate: translation.simulate ?? false,
  };
}

/** OpenPAI's JSON may have comments. Blanking them keeps every line and column. */
function withoutComments(json: string): string {
  const blank = (found: string) => (found.startsWith('"') ? found : found.replace(/./g, " "));
  return json.replace(/"(\\.|[^"\\])*"|\/\/.*|\/\*[^*]*\*+([^/*][^*]*\*+)*\//g, blank);
}
