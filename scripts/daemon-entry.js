export { application } from "#local/application";
export { runDaemon } from "#local/daemon";
export { createStack } from "#local/stack";
