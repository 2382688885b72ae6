// The head of the page: the run's task, figures and answer, and what it has left undone.

const titleSize = 160;

const status = (of, text = of.status) => el("span", { class: `status ${of.status}` }, text);
const standingOf = (of) => (of.status === "running" && !timeline.live ? "not ended" : of.status);
const failure = (of) => of.error && el("div", { class: of.status === "paused" ? "notice" : "failure" }, passage(of.error, null, "prose"));

function standing() {
  if (run.status !== "running") return null;
  if (!timeline.live) return el("p", { class: "notice" }, "The run has not ended, and no process is working on it. Its time counts up to its last write.");
  return el("p", { class: "notice" }, `The run was still going on at ${moment(sittings.at(-1).to)}, when this report was written.`);
}

function unfinishedWork() {
  const row = (gap) => el("li", {},
    el("p", {}, pathLink(gap.path), " ", status(gap)),
    el("div", {}, gap.work && passage(gap.work, null, "prose"), gap.error && el("div", { class: "hint" }, passage(gap.error, null, "prose"))));
  return run.missing && [
    heading("Unfinished work", "Each member, item, brief and review that is not done"),
    el("ul", { class: "card rows scroll unfinished" }, run.missing.map(row)),
  ];
}

function showSummary() {
  const { spend, turns } = run;
  const { task = "" } = turns?.[0] ?? run;
  const figure = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  const count = (list) => sum(agents.map((agent) => agent[list].length));
  put(byId("summary"),
    el("p", { class: "meta" }, status(run, standingOf(run)),
      el("code", {}, run.run_id), el("span", {}, moment(run.started))),
    el("h1", { dir: "auto" }, opening(task, titleSize) || "A team’s run"),
    standing(),
    failure(run),
    el("dl", { class: "figures" },
      figure("Cost", dollars(spend)),
      figure("Input tokens", short(spend.input_tokens)),
      figure("Read from cache", percent(spend.cached_tokens, spend.input_tokens)),
      figure("Output tokens", short(spend.output_tokens)),
      figure("Steps", number(count("steps"))),
      figure("Compactions", number(count("compactions"))),
      count("compactions") > 0 && figure("Fetched again", number(count("fetched_again"))),
      figure(timeline.live ? "Running for" : "Ran for", duration(worked)),
      stops.length > 0 && figure("Stopped for", duration(sum(stops.map((stop) => stop.length))))),
    !turns && task.length > titleSize && fold("The whole task", () => el("pre", { class: "prose" }, task)),
    !turns && run.output && fold(run.status === "done" ? "The answer" : "The work so far, which is not a whole answer", () => el("pre", { class: "prose" }, run.output)),
    unfinishedWork(),
    conversation());
}

