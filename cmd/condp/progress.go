package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// linePause spares a quick step all but its first plain line. A slow one gets a line
// for each quarter, and between those one after longPause, or after as long as it has already taken.
const linePause, longPause = 3 * time.Second, 15 * time.Second

// A display shows progress on stderr: a bar on a terminal, and a few lines elsewhere.
type display struct {
	quiet, terminal bool

	step           string
	quarter        int       // the last that a plain line reported
	began, printed time.Time // when the first did, and that one

	bars   *mpb.Progress
	bar    *mpb.Bar
	detail atomic.Value // a string, which the bar's goroutine reads
}

func newDisplay(quiet bool) *display {
	return &display{quiet: quiet, terminal: isTerminal(os.Stderr)}
}

func (d *display) Note(line string) {
	if !d.quiet {
		d.close()
		tell(line)
	}
}

func (d *display) Warn(line string) {
	d.close()
	tell("warning: " + line)
}

func (d *display) Advance(step, detail string, fraction float64) {
	if step != d.step {
		d.close()
		d.step, d.quarter = step, -1
	}
	switch {
	case d.quiet:
	case d.terminal:
		d.draw(detail, fraction)
	case d.quarter < 0:
		fmt.Fprintln(os.Stderr, step)
		d.quarter, d.began, d.printed = int(4*fraction), time.Now(), time.Now()
	case fraction < 1 && d.due(fraction):
		fmt.Fprintln(os.Stderr, strings.TrimSpace(fmt.Sprintf("%s %.0f%% %s", step, 100*fraction, detail)))
		d.quarter, d.printed = int(4*fraction), time.Now()
	}
}

// due reports whether it is time for another plain line.
func (d *display) due(fraction float64) bool {
	pause := max(longPause, d.printed.Sub(d.began))
	if int(4*fraction) > d.quarter {
		pause = linePause
	}
	return time.Since(d.printed) > pause
}

func (d *display) draw(detail string, fraction float64) {
	const ticks = 1000
	d.detail.Store(detail)
	if d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
		d.bar = d.bars.AddBar(ticks,
			mpb.PrependDecorators(decor.Name(d.step, decor.WC{W: 13, C: decor.DindentRight})),
			mpb.AppendDecorators(
				decor.Percentage(decor.WC{W: 5}),
				decor.Elapsed(decor.ET_STYLE_GO, decor.WC{W: 7}),
				decor.Any(func(decor.Statistics) string { return fmt.Sprint("  ", d.detail.Load()) }),
			))
	}
	d.bar.SetCurrent(int64(fraction * ticks))
}

// close leaves the current bar where it stands, so that other text can follow.
func (d *display) close() {
	if d.bars != nil {
		d.bar.Abort(false)
		d.bars.Wait()
		d.bars = nil
	}
}
