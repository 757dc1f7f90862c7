package tui

import (
	"testing"
	"time"
)

// acted counts the presses, at those milliseconds, that act on questions that are always armed.
func acted(presses []int) (count int) {
	var keys arming
	intent, due := 0, -1
	settle := func(now int) {
		if due >= 0 && now > due {
			if due = -1; keys.confirm(intent) {
				count++
			}
		}
	}
	for _, now := range presses {
		settle(now)
		if keys.press("a", time.UnixMilli(int64(now))) {
			intent, due = keys.delay(), now+int(repeatGap.Milliseconds())
		}
	}
	settle(1 << 30)
	return count
}

func held(start, delay, interval int) []int {
	presses := []int{start}
	for now := start + delay; now < start+5000; now += interval {
		presses = append(presses, now)
	}
	return presses
}

func TestAHeldKeyActsOnceAndEveryTapActs(t *testing.T) {
	for name, test := range map[string]struct {
		presses []int
		want    int
	}{
		"held under X11":            {held(0, 660, 40), 1},
		"held under macOS":          {held(0, 500, 90), 1},
		"held under Windows, slow":  {held(0, 1000, 33), 1},
		"a burst":                   {held(0, 10, 10), 1},
		"held, with a hiccup":       {append(held(0, 500, 33), 5400, 5433, 5466), 1},
		"held, over a jittery link": {append(held(0, 500, 33), 5200, 5350, 5550), 1},
		"a tap, then held":          {append([]int{0}, held(600, 500, 33)...), 2},
		"brisk taps":                {[]int{0, 350, 700, 1050}, 4},
	} {
		if got := acted(test.presses); got != test.want {
			t.Errorf("%s: acted %d times, want %d", name, got, test.want)
		}
	}
}
