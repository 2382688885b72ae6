package report_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/report"
	"github.com/agentteam/agentteam/tools"
)

func teamOf(members ...team.Member) team.Config {
	return team.Config{Model: members[0].Model, Members: members}
}

func TestIntegrationTheAgentThatUsedMostTokens(t *testing.T) {
	b := launch(t)
	config := teamOf(reader("brief", 2, "Reading.", page), reader("an-agent-with-a-long-name-that-reads-a-lot", 12, "Reading.", page))
	config.Store = memory.NewInMemory()
	result := must(must(team.New(config)).Run(t.Context(), "Read."))
	b.open(write(t, config.Store, result.RunID))

	b.is(texts("td.tokens")+`.replaceAll(",", "")`, fmt.Sprint(result.Agents[0].Totals.Spend.Total(), "|", result.Agents[1].Totals.Spend.Total()))
	b.shows("#agents-hint", "reads-a-lot used the most tokens")
	b.phone()
	b.eval(`document.querySelector(".most").scrollIntoView({block: "center", inline: "start"})`)
	b.is(`document.querySelector(".most").closest(".scroll").scrollLeft + scrollX`, "0")
	b.is(visible(`document.querySelector(".most")`), "true")
	b.is(visible(`document.querySelector(".most + .cost")`), "true")
}

func TestIntegrationEachResultSitsWithItsCall(t *testing.T) {
	b := launch(t)
	// The calls of the second step end in the reverse of their order.
	ended := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	close(ended[2])
	count := tools.New("count", "", func(_ context.Context, r struct{ N int }) (string, error) {
		<-ended[r.N]
		return fmt.Sprint("counted ", r.N), nil
	})
	var briefs, counts []llm.ToolCall
	for n, side := range []string{"north", "south", "east"} {
		briefs = append(briefs, llm.ToolCall{Name: "delegate", Arguments: fmt.Sprintf(`{"role":"scout","brief":"Look \"%s\".\nBe quick."}`, side)})
		counts = append(counts, llm.ToolCall{Name: "count", Arguments: fmt.Sprintf(`{"N":%d}`, n)})
	}
	scout := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		_, asked, _ := strings.Cut(llmtest.Text(req), `Task: Look "`)
		side, _, _ := strings.Cut(asked, `"`)
		return llmtest.Say("Hills to the " + side)
	})
	config := teamOf(
		team.Member{Role: "lead", Delegates: []string{"scout"}, Tools: []tools.Tool{count},
			Model: llmtest.New(llmtest.Reply{Calls: briefs}, llmtest.Reply{Calls: counts}, llmtest.Say("Hills."))},
		team.Member{Role: "scout", OnCall: true, Model: scout})
	config.Store = memory.NewInMemory()
	waiting := len(ended) - 1
	for event, err := range must(team.New(config)).DoStream(t.Context(), team.Request{RunID: "run", Task: "Look."}) {
		if err != nil {
			t.Fatal(err)
		}
		if event.Kind == agent.ToolFinished && event.Tool == "count" && waiting > 0 {
			waiting--
			close(ended[waiting])
		}
	}
	b.open(write(t, config.Store, "run"))

	b.is(texts(".call pre"), `{"N":0}|counted 0|{"N":1}|counted 1|{"N":2}|counted 2`)
	b.is(texts(".brief b"), "Brief to scout|Brief to scout|Brief to scout")
	b.is(texts(".brief pre"), "Look \"north\".\nBe quick.|Hills to the north|Look \"south\".\nBe quick.|Hills to the south|Look \"east\".\nBe quick.|Hills to the east")
	b.click(".brief + .brief header a")
	b.shows("#agent h2", "lead/scout@1.2")
	b.shows(".item.task", `Look "south"`)
	b.is(visible(`document.querySelector("#agent h2")`), "true")
}

func TestIntegrationASearchKeepsItsPlace(t *testing.T) {
	b := launch(t)
	b.open(reportOf(t, "Read.", teamOf(reader("first", 60, "Reading.", page), reader("second", 45, "Reading.", func(n int) string {
		if n != 40 {
			return page(n)
		}
		hay := strings.Repeat("nothing to see here\n", 5000)
		return hay + "open ledger.csv now\n" + hay
	}))))
	showsTheHit := func() {
		t.Helper()
		b.shows("#agent h2", "second")
		b.shows(".item:focus mark", "ledger.csv")
		b.is(visible(`document.querySelector(".item:focus mark")`), "true")
		b.is(`document.getElementById("search").value`, "ledger.csv")
		b.shows("#transcript", "Step 41")
	}

	b.shows("#agent h2", "first")
	b.search("ledger.csv")
	b.shows("#found", "1 matching message in the whole run")
	b.click(".item header a")
	showsTheHit()
	b.do(chromedp.Reload())
	showsTheHit()

	b.eval("history.back()")
	b.awaits(`document.querySelector(".matches .item:focus")`)
	b.is(visible(`document.querySelector(".item:focus mark")`), "true")
	b.click("#only")
	b.shows("#found", "0 matching messages in first")
	b.eval("history.back()")
	b.awaits(`document.getElementById("search").value === ""`)
	b.shows("#found", "messages of first")
}

func TestIntegrationASearchSaysWhatItCannotRead(t *testing.T) {
	b := launch(t)
	report.LeaveNoSpareRoom(t)
	b.open(loneReport(t, strings.Repeat("hay ", 20_000)+"needle"+strings.Repeat(" hay", 20_000)))
	b.search("needle")
	b.shows("#found", "0 matching")
	b.shows("#transcript .notice", "Not searched: the middle of 1 long text")
	b.click("#transcript .notice a")
	b.shows(".item:focus", "hay hay")
}

func TestIntegrationAShortenedMessageShowsWhatTheModelSaw(t *testing.T) {
	b := launch(t)
	// The model's own reasoning is shortened where it stands, while the result that it quotes stays.
	// The second result is over the cap from the start.
	text := func(n, lines int) string {
		var b strings.Builder
		for line := range lines {
			fmt.Fprintf(&b, "crate%[1]d_%[2]d holds bolts%[1]d from depot%[2]d\n", n, line)
		}
		return b.String()
	}
	member := reader("reader", 0, "", func(n int) string {
		if n == 2 {
			return text(n, 4000)
		}
		return text(n, 40)
	})
	step := 0
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly || len(req.Tools) == 0 || step == 40 {
			return llmtest.Say("Pages were read.")
		}
		step++
		reply := llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, step))
		if step == 38 {
			reply = llmtest.Call("read", `{"page":3}`)
		}
		reply.Text = text(1, 5) + text(100+step, 30)
		return reply
	})
	model.Spec.Window, member.Model = 32_000, model
	b.open(reportOf(t, "Read.", teamOf(member)))

	b.shows(".compactions summary", "the prompt neared the window")
	b.shows(".compactions", "there was room, but a shorter prompt costs less")
	b.shows(".refetches", `Step 38, with read`)
	b.shows(".refetches code", `read {"page":3}`)
	steps := slices.DeleteFunc(model.Requests(), func(req *llm.Request) bool { return req.TextOnly || len(req.Tools) == 0 })
	sent := func(step int, text string) bool {
		return slices.ContainsFunc(steps[step-1].Messages, func(m *llm.Message) bool {
			return strings.TrimSpace(memory.MessageText(m)) == strings.TrimSpace(text)
		})
	}
	sawIt := func(form string) {
		t.Helper()
		b.eval(fmt.Sprintf(`document.querySelector(%q)?.click()`, form+" button"))
		var from int
		must(fmt.Sscanf(b.eval(texts(form+" summary")), "What the model saw from step %d on", &from))
		seen := b.eval(fmt.Sprintf(`document.querySelector(%q).textContent`, form+" pre"))
		if !sent(from, seen) || sent(from-1, seen) {
			t.Errorf("step %d was not the first to be sent %q", from, seen)
		}
	}
	sawIt(".call .form")
	b.click(".compactions summary")
	b.awaits(`document.querySelector(".changes")`)
	b.eval(`[...document.querySelectorAll(".changes h4")].find((h) => h.textContent.startsWith("Shortened")).nextSibling.querySelector("a").click()`)
	sawIt(".item:focus .form")
}

func TestIntegrationFocusAndTouch(t *testing.T) {
	b := launch(t)
	b.open(reportOf(t, "Read.", teamOf(reader("reader", 25, "Reading.", page))))
	backwards := func() {
		t.Helper()
		b.eval(`[...document.querySelectorAll(".item button")].at(-1).focus()`)
		for range 20 {
			b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
			b.is(visible("document.activeElement"), "true")
		}
		// The browser itself would leave one that is on the screen but under the bar.
		b.eval(`window.next = document.activeElement, document.activeElement.blur(), scrollBy(0, next.getBoundingClientRect().top - 10), next.focus()`)
		b.is(visible("document.activeElement"), "true")
	}
	backwards()
	b.phone()
	backwards()

	b.eval(`document.querySelector(".chart").scrollIntoView({block: "center"})`)
	var x, y float64
	must(fmt.Sscan(b.eval(`((r) => (r.left + r.width * 9.5 / 25) + " " + (r.top + r.height / 2))(document.querySelector(".chart").getBoundingClientRect())`), &x, &y))
	b.do(chromedp.TapXY(x, y))
	b.awaits(`document.querySelector(".reply:focus")`)
	b.shows(".item:focus", "Step 10")
	b.is(visible("document.activeElement"), "true")
	b.eval("history.back()")
	b.awaits(visible(`document.querySelector(".chart")`))
	b.shows(".readout h3", "Step 10")
}

func TestIntegrationAPartialRun(t *testing.T) {
	b := launch(t)
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if strings.Contains(llmtest.Text(req), "Your item: the marsh") {
			return llmtest.Fail(&llm.Error{Kind: llm.ErrRejected, Message: "no way through"})
		}
		return llmtest.Reply{Text: "Hills.", Usage: llm.Usage{Input: 20, Output: 2}}
	})
	model.Spec.Price = &llm.Price{Input: 0.1, Output: 0.4}
	b.open(reportOf(t, "Look.", teamOf(team.Member{Role: "scout", Model: model, Items: []string{"the ridge", "the marsh " + hostile + key}})))

	b.is(texts("#summary summary"), "The work so far, which is not a whole answer")
	b.shows(".figures", "Cost$0.0000028")
	for _, part := range []string{"scout/2 failed", "the marsh " + hostile[:100], "[redacted]", "no way through"} {
		b.shows(".unfinished", part)
	}
	b.click(".unfinished a")
	b.shows("#agent h2", "scout/2")
}

func TestIntegrationAPeersFactIsToldFromOnesOwn(t *testing.T) {
	b := launch(t)
	remembers := func(fact string) llm.Model { return llmtest.New(llmtest.Call("remember", fact), llmtest.Say("Noted.")) }
	config := teamOf(
		team.Member{Role: "cook", Model: remembers(`{"key":"soup","value":"leek"}`)},
		team.Member{Role: "waiter", Needs: []string{"cook"}, Model: remembers(`{"key":"table","value":"nine"}`)})
	config.Context.Policy = policy.Shared
	b.open(reportOf(t, "Serve.", config))
	b.click(`#agents button[title="waiter"]`)
	b.shows(".seen", "soup: leek")
	b.is(texts(".seen")+`.includes("nine")`, "false")
}

func TestIntegrationWhatAMemberSawOfItsPeers(t *testing.T) {
	b := launch(t)
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if strings.Contains(llmtest.Text(req), "Your role: scout") {
			return llmtest.Say(strings.Repeat("Fields and hills. ", 200))
		}
		return llmtest.Say("Mostly fields.")
	})
	model.Spec.Window = 4096
	b.open(reportOf(t, "Look.", teamOf(
		team.Member{Role: "cook", Model: llmtest.New(llmtest.Say("Soup at six."))},
		team.Member{Role: "scout", Model: model, Needs: []string{"cook"}, Items: strings.Fields("a b c d e f")},
		team.Member{Role: "mapper", Model: model, Needs: []string{"scout"}},
	)))

	b.is(texts(".joint .tokens")+`.replace(",", "") / `+texts(".joint + tr .tokens"), "6")
	b.click(`#agents button[title="cook"]`)
	b.shows("#agent", "No input, excerpt or shared fact")
	b.click(`#agents button[title="mapper"]`)
	b.shows(".seen", "Inputs before step 1")
	b.shows(".seen", "Excerpts before step 1")
	b.shows(".seen", "Soup at six.")
	b.eval(`document.querySelector(".seen button")?.click()`)
	b.shows(".seen li", "Mostly fields.") // the digests, and not the originals
	b.is(`document.querySelector(".seen li").textContent.includes("Fields and hills")`, "false")
	b.shows(".stages", "Stage 1")
	b.click(".stages a")
	b.shows("#agent h2", "mapper/digest@1-1")
	b.shows(".seen", "Fields and hills")
}
