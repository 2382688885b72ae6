package report_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// launch starts Chromium, or skips the test. The test fails if a page logs anything,
// such as an exception or a breach of its policy.
func launch(t *testing.T) browser {
	program := os.Getenv("AGENTTEAM_TEST_CHROMIUM")
	if program == "" {
		t.Skip("AGENTTEAM_TEST_CHROMIUM is not set")
	}
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	b := browser{t, ctx}
	b.do()
	console := chromedp.Console(ctx)
	t.Cleanup(func() {
		b.eval(`console.log("end")`)
		for message, err := range console {
			if err != nil || message.Text == "end" {
				break
			}
			t.Errorf("the console has: %v", message)
		}
	})
	return b
}

// open shows a report from a file.
func (b browser) open(html string) {
	path := filepath.Join(b.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(html), 0o600); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) eval(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b browser) is(expression, want string) {
	b.Helper()
	if got := b.eval(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (b browser) shows(selector, want string) {
	b.Helper()
	if got := b.eval(fmt.Sprintf("document.querySelector(%q).textContent", selector)); !strings.Contains(got, want) {
		b.Errorf("%s shows %.300q, want %q", selector, got, want)
	}
}

// awaits waits for something that the browser does in its own time.
func (b browser) awaits(condition string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingInterval(10*time.Millisecond))); err != nil {
		b.Fatalf("%s: %v", condition, err)
	}
}

func (b browser) click(selector string) {
	b.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q).scrollIntoView({block: "center"})`, selector))
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) phone() {
	b.do(chromedp.EmulateViewport(375, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// texts is an expression for the text of each element that a selector finds, joined by bars.
func texts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector)
}

// visible is an expression for whether an element is on the screen, with nothing over its top.
func visible(element string) string {
	return `((e) => { const r = e.getClientRects()[0]; return r.right <= innerWidth && e.contains(document.elementFromPoint(r.left + r.width / 2, r.top + 3)) })(` + element + `)`
}

// search uses the shortcut. The driver types its slash even though the page has taken the key.
func (b browser) search(text string) { b.do(chromedp.KeyEvent("/" + kb.Backspace + text)) }

func count(selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length", selector)
}

func TestIntegrationReportInABrowser(t *testing.T) {
	b := launch(t)
	b.open(hostileReport(t))

	// Hostile text is shown as it is, everywhere.
	b.do(chromedp.Click(chromedp.CSS(".compactions summary")), chromedp.WaitVisible(chromedp.CSS(".changes")))
	for _, selector := range []string{"h1", "#transcript", ".remembered", ".messages"} {
		b.shows(selector, hostile[:100])
	}
	b.shows("#agents", hostileRole)
	b.is(count("img, main script"), "0")
	b.is(`document.title.startsWith("Run ")`, "true")
	b.is(count(".chart .cut"), b.eval(count(".compactions details")))
	b.is(count("#agents .diamond"), b.eval(count(".compactions details")))

	// A removed message leads to its place in the transcript.
	b.do(chromedp.Click(chromedp.CSS(".messages a")))
	b.shows(".item:focus", "removed after step")

	// The keyboard moves along the chart, to a step beyond the transcript's first page.
	b.do(chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.End+kb.ArrowLeft))
	b.shows(".readout h3", "Step 39")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows(".item:focus", "Step 39")

	// A search takes its text literally, and finds what a preview would hide.
	b.search("NEEDLE (2")
	b.shows("#found", "1 matching")
	b.shows("mark", "needle (2")
	b.do(chromedp.Click(chromedp.CSS(".item header a")))
	b.shows("#agent h2", "second")

	// And among the agents, even those without a step.
	b.search(strings.Repeat(kb.Backspace, len("NEEDLE (2")))
	b.do(chromedp.Focus(chromedp.CSS("#agents [aria-current=true] button")), chromedp.KeyEvent(kb.ArrowDown))
	b.shows("#agent .failure", "not authorised: "+hostile[:100])
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	b.shows("#transcript", "no messages")

	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowUp, 3)), chromedp.EmulateViewport(360, 800))
	b.is("document.documentElement.scrollWidth <= innerWidth", "true")
	b.is(`performance.getEntriesByType("resource").length`, "0")
}

func TestIntegrationALargeReportDrawsOnlyAPart(t *testing.T) {
	b := launch(t)
	config := team.Config{Limits: policy.Limits{Tokens: policy.Unlimited}}
	for i := range 100 {
		config.Members = append(config.Members, reader(fmt.Sprint("reader-", i), 50, "Reading.", page))
	}
	config.Model = config.Members[0].Model
	html := reportOf(t, "Read.", config)
	b.open(html)

	b.shows(".figures", "Steps5,000")
	b.is(count("#agents tr"), "100")
	b.is(count(".item"), "60")
	t.Logf("%d bytes were loaded after %s ms", len(html), b.eval(`Math.round(performance.getEntriesByType("navigation")[0].domComplete)`))

	b.search("page_49.")
	b.shows("#found", "100 matching")
}
