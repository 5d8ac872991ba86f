import { Document, isMap } from "./reading/document.ts";
import { Findings } from "./reading/place.ts";

/** The values of an `--inputs` file, a YAML or JSON map, spelled as they are there. */
export function readInputs(text: string, filename: string): Record<string, string> {
  const findings = new Findings();
  const file = findings.open(new Document(text, filename));
  if (text.trim() === "" || (file.value !== null && !isMap(file.value)))
    file.refuse("an inputs file is a map, with a line such as mesh: fine");
  const inputs: Record<string, string> = {};
  for (const [name, place] of file.entries()) {
    if (typeof place.value === "string") inputs[name] = place.value;
    else if (place.value === null) place.refuse('has no value. Write "" for an empty one.');
    else place.refuse("an input is one value, not a list or a map.");
  }
  findings.throwIfAny();
  return inputs;
}
