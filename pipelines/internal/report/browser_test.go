package report

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// browser starts the Chromium that CONDP_TEST_CHROMIUM names, or else any on the PATH.
func browser(t *testing.T) context.Context {
	path := os.Getenv("CONDP_TEST_CHROMIUM")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path == "" {
			path, _ = exec.LookPath(name)
		}
	}
	if path == "" {
		t.Skip("needs chromium on the PATH, or CONDP_TEST_CHROMIUM")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(5*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

// A look is what inspect finds.
type look struct {
	Name, Paper    string
	Panels, Strays int
	Overflow       bool
	SmallestText   float64
	Clipped        []string
	InkFollowsPage bool
}

const inspect = `(() => {
	const style = e => getComputedStyle(e), box = e => e.getBoundingClientRect();
	const texts = [...document.querySelectorAll('.panels text')];
	const outside = (a, b) => a.left < b.left - 2 || a.right > b.right + 2 || a.top < b.top - 2 || a.bottom > b.bottom + 2;
	return {
		Name: document.querySelector('h1').textContent,
		Paper: style(document.body).backgroundColor,
		Panels: document.querySelectorAll('.panels > svg').length,
		Strays: document.querySelectorAll('img, script, [onerror]').length,
		Overflow: document.documentElement.scrollWidth > document.documentElement.clientWidth,
		SmallestText: Math.min(...texts.map(e => parseFloat(style(e).fontSize) * box(e.ownerSVGElement).width / e.ownerSVGElement.viewBox.baseVal.width)),
		Clipped: texts.filter(e => outside(box(e), box(e.ownerSVGElement))).map(e => e.textContent),
		InkFollowsPage: texts.every(e => style(e).fill === style(document.body).color),
	};
})()`

func TestInABrowser(t *testing.T) {
	ctx, r := browser(t), planted(t, 20)
	write(t, r)
	var others atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/" {
			http.ServeFile(w, request, r.Folder.Paths().Report)
		} else if request.URL.Path != "/favicon.ico" {
			others.Add(1)
		}
	}))
	defer server.Close()
	check(t, chromedp.Run(ctx, chromedp.Navigate(server.URL)))

	const white, dark = "rgb(255, 255, 255)", "rgb(20, 24, 29)"
	for _, view := range []struct {
		name, media, scheme string
		width               int64
		paper               string
	}{
		{"light", "screen", "light", 1280, white},
		{"dark", "screen", "dark", 1280, dark},
		{"phone", "screen", "light", 360, white},
		{"print", "print", "dark", 688, white}, // A4, within its margins
	} {
		var got look
		check(t, chromedp.Run(ctx, chromedp.EmulateViewport(view.width, 800),
			emulation.SetEmulatedMedia().WithMedia(view.media).WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}),
			chromedp.Evaluate(inspect, &got)))
		const panels, legible = 6 + 1 + 2 + 1, 8 // forecasts, errors, calibration and the map; pixels
		if got.Name != hostile || got.Strays > 0 {
			t.Errorf("%s: a name became markup: %+v", view.name, got)
		}
		if got.Paper != view.paper || !got.InkFollowsPage {
			t.Errorf("%s: the colours are wrong: %+v", view.name, got)
		}
		if got.Panels != panels || got.Overflow || got.SmallestText < legible || len(got.Clipped) > 0 {
			t.Errorf("%s: the layout is wrong: %+v", view.name, got)
		}
	}
	if n := others.Load(); n > 0 {
		t.Errorf("the page asked for %d other files", n)
	}
}
