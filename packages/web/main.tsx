import "./styles/theme.css";
import "./styles/layout.css";
import "./styles/controls.css";
import "./styles/charts.css";
import "./styles/graph.css";
import { render } from "preact";
import { liveSource } from "./api.ts";
import { moment } from "./format.ts";
import { link, usePlace } from "./place.ts";
import { RunPage } from "./run/run-page.tsx";
import { RunList } from "./run-list.tsx";
import { type ReportData, snapshotSource } from "./source.ts";

const embedded = document.getElementById("snapshot")?.textContent;
const snapshot: ReportData | undefined = embedded ? JSON.parse(embedded) : undefined;
const source = snapshot ? snapshotSource(snapshot) : liveSource;

function App() {
  const place = usePlace();
  const id = snapshot?.run.id ?? place.run;
  return (
    <>
      <nav>
        <b>Muster</b>
        {snapshot ? <span class="quiet">Report of {moment(snapshot.takenAt)}</span> : <a href={link({})}>All runs</a>}
      </nav>
      <main>{id === undefined ? <RunList /> : <RunPage key={id} source={source} id={id} place={place} />}</main>
    </>
  );
}

render(<App />, document.body);
