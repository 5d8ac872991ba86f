import { SFNClient, StopExecutionCommand } from "@aws-sdk/client-sfn";
import { thisMachine } from "#local/settings";
import type { Machine } from "../model/machine.ts";
import { minute, second, sleep } from "./clock.ts";
import type { Fault } from "./faults.ts";
import type { World } from "./world.ts";

/** For each fault that comes from outside: all that it could do right now. */
function disastersOf(world: World): Partial<Record<Fault, () => (() => unknown)[]>> {
  const { faults, fleet, history } = world;
  const spell = () => faults.dice.scale(5 * second, 4 * minute);
  const heads = () => [...world.heads.values()];
  const existing = () => heads().filter(({ machine }) => !fleet.all.has(machine.name));
  const jobs = (strike) => heads().flatMap(({ slurm }) => slurm.running().map((job) => () => strike(slurm, job)));
  const stoppers = (pattern: RegExp) =>
    (world.stack?.executions() ?? [])
      .filter((arn) => pattern.test(arn))
      .map(
        (executionArn) => () => world.stack.stage.client(SFNClient).send(new StopExecutionCommand({ executionArn })),
      );

  async function restart(machine: Machine) {
    if (!machine.up) return;
    if (machine.name === thisMachine) world.stack?.instances.delete(thisMachine);
    machine.powerOff();
    await sleep(spell());
    machine.up = true;
    if (machine.name === thisMachine) world.stack?.instances.set(thisMachine, { id: thisMachine, cwd: "/", env: {} });
    for (const { disk, slurm } of heads()) {
      disk.changed();
      slurm.schedule();
    }
  }

  return {
    cancel: () => [...history.runs.keys()].map((id) => () => world.post(`/runs/${id}/cancel`)),
    "run's execution stopped": () => stoppers(/-run:/),
    "chore's execution stopped": () => stoppers(/^(?!.*-run:)/),
    "service away": () =>
      ["dynamodb", "states", "ssm", "s3", "events", "ec2"].map(
        (name) => () => world.away.set(name, Date.now() + spell()),
      ),
    "scheduler away": () =>
      heads().map(({ slurm }) => async () => {
        slurm.down = true;
        await sleep(spell());
        slurm.down = false;
        slurm.schedule();
      }),
    "head restarts": () =>
      existing().map(
        ({ machine }) =>
          () =>
            restart(machine),
      ),
    "compute node fails": () =>
      jobs((_, { process }) => fleet.all.has(process.machine.name) || restart(process.machine)),
    "job preempted": () => jobs((slurm, job) => slurm.stop(job, "PREEMPTED")),
    "job vanishes": () => jobs((slurm, job) => slurm.forget(job)),
    "job started twice": () =>
      jobs(
        (slurm, job) => job.name.startsWith("pack") || slurm.enqueue({ ...job, id: job.id + 1000, process: undefined }),
      ),
    "worker killed": () =>
      heads()
        .flatMap(({ ledgers }) => [...ledgers.values()].flatMap(({ batches }) => [...batches.values()]))
        .filter(({ working }) => working)
        .map(
          ({ claim }) =>
            () =>
              claim.kill(),
        ),
    "instance dies": () => fleet.live().map((node) => () => fleet.end([node])),
    "spot instance taken back": () =>
      fleet
        .live()
        .filter(({ spot }) => spot)
        .map((node) => async () => {
          const detail = { "instance-id": node.id };
          world.stack?.emit({ source: "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", detail });
          await sleep(2 * minute);
          await fleet.end([node]);
        }),
  };
}

/** Each of the schedule's disasters waits for a random moment at which it has something to strike, up to twice. */
export function unleashDisasters(world: World) {
  const { faults } = world;
  const stalk = async (kind: Fault, targets) => {
    for (let left = 2; left > 0 && Date.now() < faults.calmAt; ) {
      await sleep(faults.dice.scale(50, kind.includes("job") ? 5 * second : 20 * second));
      const strike = faults.dice.pick(targets());
      if (!strike || !faults.strikes(kind)) continue;
      strike();
      left--;
    }
  };
  for (const [kind, targets] of Object.entries(disastersOf(world))) if (faults.rates.has(kind)) stalk(kind, targets);
}
