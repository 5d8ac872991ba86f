interface Resolvers<Value> {
  promise: Promise<Value>;
  resolve(value: Value): void;
  reject(reason: unknown): void;
}

declare global {
  interface PromiseConstructor {
    withResolvers<Value>(): Resolvers<Value>;
  }
}

// Node 20 lacks it, and the state machine interpreter calls it.
Promise.withResolvers ??= <Value>() => {
  const resolvers = {} as Resolvers<Value>;
  resolvers.promise = new Promise<Value>((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return resolvers;
};

export {};
