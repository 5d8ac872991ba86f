import { at } from "#core/plan";
import type { FunctionName } from "#topology/types";
import { functions } from "./functions.ts";
import { logical, stackName } from "./names.ts";
import { options } from "./options.ts";
import { deadLetters } from "./storage.ts";

export const alarmTopic = new aws.sns.Topic("Alarms", { name: `${stackName}-alarms` });

for (const endpoint of options.MUSTER_ALARM_EMAILS) {
  new aws.sns.TopicSubscription(`Alarms-${endpoint}`, { topic: alarmTopic.arn, protocol: "email", endpoint });
}

/** Rings when a metric is above zero for five minutes, twice in a row. */
function alarm(name: string, alarmDescription: string, metric: Partial<aws.cloudwatch.MetricAlarmArgs>) {
  new aws.cloudwatch.MetricAlarm(logical(name), {
    name: `${stackName}-${name}`,
    alarmDescription,
    statistic: "Sum",
    period: 300,
    evaluationPeriods: 2,
    comparisonOperator: "GreaterThanThreshold",
    threshold: 0,
    treatMissingData: "notBreaching",
    alarmActions: [alarmTopic.arn],
    okActions: [alarmTopic.arn],
    ...metric,
  });
}

/** Counts these functions' log lines. A teardown logs a failure and tries again, so Lambda's own count would miss it. */
function logLines(metricName: string, pattern: string, names: FunctionName[]) {
  for (const name of names) {
    new aws.cloudwatch.LogMetricFilter(logical(`${name}-${metricName}`), {
      logGroupName: at(functions, name).nodes.function.loggingConfig.logGroup,
      pattern,
      metricTransformation: { namespace: stackName, name: metricName, value: "1" },
    });
  }
  return { namespace: stackName, metricName };
}

const errors = '{ $.level = "ERROR" && $.error.name != "StaleChore" }';

alarm("monitor-stalled", "The tick has not finished once in ten minutes, so nothing restarts what has stalled.", {
  ...logLines("Ticks", '{ $.message = "Done" }', ["monitor/tick"]),
  comparisonOperator: "LessThanOrEqualToThreshold",
  treatMissingData: "breaching",
});

alarm(
  "teardown-failing",
  "Nodes may be running that should not be. `muster nodes` lists them.",
  logLines("TeardownErrors", errors, ["teardown/terminate", "teardown/close", "fleet/sweep"]),
);

alarm("dead-letters", "An event or a schedule's turn was not handled. The queue holds it, with the cause.", {
  namespace: "AWS/SQS",
  metricName: "ApproximateNumberOfMessagesVisible",
  dimensions: { QueueName: deadLetters.name },
  statistic: "Maximum",
  evaluationPeriods: 1,
});
