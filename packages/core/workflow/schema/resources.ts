import { integer, line, list, map, size, time } from "./fields.ts";

export const ResourceFields = map({
  nodes: integer(1).describe("How many nodes"),
  ranks: integer(1).describe("Processes in all"),
  ranks_per_node: integer(1).describe("Processes on each node"),
  cpus: integer(1).describe("CPUs for each rank"),
  gpus: integer(0).describe("GPUs on each node"),
  memory: size.describe("Memory on each node, with a unit"),
  time: time.describe("The time limit of each task"),
  partition: line.describe("Slurm's partition, or the queue of PBS and Torque"),
  account: line.describe("The account to charge"),
  qos: line.describe("The quality of service"),
  reservation: line.describe("The reservation to run in"),
  flags: list(line).describe("Passed to the scheduler as they are"),
}).partial();
