package driver

import (
	"fmt"
	"time"
)

// longWork is how long work goes on before the time that is left is worth telling.
const longWork = 3 * time.Second

// A countdown estimates the time that some work still needs, from the pace at which its parts have been done.
type countdown struct {
	work            string
	first, latest   int       // the parts that were left when it began, and since their number last fell
	began, advanced time.Time // likewise
}

// left takes the parts of some work that are left now. It returns a time such as "40 s", or "" if it cannot tell.
func (c *countdown) left(work string, parts int, now time.Time) string {
	switch {
	case work != c.work || parts > c.latest:
		*c = countdown{work, parts, parts, now, now}
	case parts < c.latest:
		c.latest, c.advanced = parts, now
	}
	if c.latest == c.first || now.Sub(c.began) < longWork {
		return ""
	}
	each := c.advanced.Sub(c.began) / time.Duration(c.first-c.latest)
	// A part that is overdue says nothing of when it will end, but the others are still to come.
	left := time.Duration(parts)*each - min(now.Sub(c.advanced), each)
	switch {
	case left < time.Second:
		return ""
	case left < 90*time.Second:
		return fmt.Sprintf("%.0f s", left.Seconds())
	case left < 90*time.Minute:
		return fmt.Sprintf("%.0f min", left.Minutes())
	}
	return fmt.Sprintf("%.1f h", left.Hours())
}
