// Draws the page, and again whatever a change of place changes.

let drawn; // the agent whose panels are shown

function showPlace() {
  const agent = chosenAgent();
  if (agent !== drawn) {
    markChosen(agent, drawn);
    showAgent(agent);
    drawn = agent;
  }
  const target = showTranscript(currentPlace(), agent);
  // The browser's memory of a scroll would not do for a transcript that is drawn around its target.
  history.scrollRestoration = target ? "manual" : "auto";
  if (target) reveal(target);
}

showSummary();
showAgents();
listenToSearch();
showPlace();
// A link to a search opens at its matches. On a reload the browser restores the scroll.
if (currentPlace().q && !currentPlace().at && performance.getEntriesByType("navigation")[0].type === "navigate") byId("search-bar").scrollIntoView();
addEventListener("popstate", showPlace);
