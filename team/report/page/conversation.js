// A session's turns, and the handoffs of a turn or of a run.

const said = (style, who, text) => el("div", { class: style }, el("p", { class: "hint" }, who), text && passage(text, null, "prose"));

const handoffView = ({ from, to, note }) => said("handoff", ["Handoff from ", pathLink(from), " to ", pathLink(to)], note);

function turnView(turn) {
  // The spend and the handoffs of a turn are stored when it ends.
  const hasEnded = turn.status !== "running";
  const { spend, answerer, handoffs = hasEnded ? [] : (run.handoffs ?? []) } = turn;
  const answer = [turn.status === "done" ? "Answer" : "Work so far", answerer && [" of ", pathLink(answerer)]];
  return el("li", {},
    el("div", {},
      el("p", {}, el("b", {}, `Turn ${turn.number}`), " ", status(turn, standingOf(turn))),
      el("p", { class: "hint" }, moment(turn.started)),
      hasEnded && el("p", { class: "hint" }, `${number(spend.input_tokens + spend.output_tokens)} tokens`, !spend.unpriced && `, ${dollars(spend)}`)),
    el("div", { class: "exchange" }, said("message", "User", turn.task), handoffs.map(handoffView), turn.output && said("answer", answer, turn.output), failure(turn)));
}

function conversation() {
  if (run.turns) {
    const hint = [counted(run.turns.length, "turn"), run.holder && [" · last handed to ", pathLink(run.holder)]];
    return [heading("Conversation", hint), el("ul", { class: "card rows scroll turns" }, run.turns.map(turnView))];
  }
  return run.handoffs && [
    heading("Handoffs", "The last receiver answers the user"),
    el("div", { class: "card exchange" }, run.handoffs.map(handoffView)),
  ];
}
