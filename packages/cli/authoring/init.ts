import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError } from "#core/errors";
import { quote } from "#schedulers/shell-text";
import { messageOf } from "../failure.ts";
import type { JsonOption } from "../options.ts";
import { note, printJson } from "../output.ts";

const starter = `# Check this with "muster validate", and run it with "muster run".
name: squares

inputs:
  offset: { default: 0, type: integer, description: Added to every number }   # set with -i offset=10

# With no clusters, jobs run on this machine. To run them on Slurm:
# clusters:
#   campus:
#     scheduler: slurm
#     ssh: login.example.edu      # leave out on the login node itself
#     defaults: { partition: short }

jobs:
  square:
    sweep: { n: [1, 2, 3, 4] }    # one task for each value
    dir: n-\${{ sweep.n }}         # each in a folder of its own
    run: echo $(( (n + offset) ** 2 )) > square.txt   # inputs and sweep values are variables
    resources: { cpus: 1, time: 5m }
    outputs: [square.txt]

  total:
    needs: [square]               # waits for all of its tasks
    run: |
      awk '{ sum += $1 } END { print sum }' n-*/square.txt | tee total.txt
    outputs: [total.txt]
`;

export function init(target: string, { json }: JsonOption): void {
  const file = /\.ya?ml$/i.test(target) ? target : join(target, "workflow.yaml");
  if (existsSync(file)) throw new InputError(`${file} exists already. Name another file: muster init other.yaml`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, starter, { flag: "wx" });
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${messageOf(error)}`);
  }
  if (json) printJson({ file });
  else note(`Wrote ${file}. Run it with:\n  muster run ${quote(file)}`);
}
