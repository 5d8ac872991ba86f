/** The user's input is wrong, and the message says how. The API answers 400 and the CLI exits 2. */
export class InputError extends Error {
  override name = "InputError";
}

/** The user named a run, job or schedule that does not exist. The API answers 404. */
export class NotFoundError extends InputError {
  override name = "NotFoundError";
}

/** The request does not suit the state of things, such as resuming a run that has not ended. The API answers 409. */
export class ConflictError extends InputError {
  override name = "ConflictError";
}

/** A cluster could not be reached, or could not do as asked. The API answers 424 and the CLI exits 1. */
export class ClusterError extends ConflictError {
  override name = "ClusterError";
}
