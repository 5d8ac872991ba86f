/** Names and their values, without those that have none. */
export function Facts({ of }: { of: Record<string, string | number | false | undefined> }) {
  const facts = Object.entries(of).filter(([, value]) => value !== undefined && value !== false);
  return (
    <dl>
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
