import { scheduleTarget } from "#topology/areas/schedules";
import { functionArn, stackName } from "./names.ts";
import { allow, serviceRole } from "./roles.ts";
import { deadLetters } from "./storage.ts";

const target = functionArn(scheduleTarget);

const role = serviceRole("Schedules", "scheduler", [
  allow("lambda:InvokeFunction", [target]),
  allow("sqs:SendMessage", [deadLetters.arn]),
]);

/** Users' schedules are made in this group, and go when it does. */
const group = new aws.scheduler.ScheduleGroup("Schedules", { name: stackName });

export const schedules = { group: group.name, role: role.arn, target, deadLetters: deadLetters.arn };
