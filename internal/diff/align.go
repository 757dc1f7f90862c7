package diff

// window is how many steps of each side are aligned at once. It keeps time and
// memory linear for long runs; a detour of more than half of it is not found.
const window = 1024

func align(a, b []*traits) []pair {
	var pairs []pair
	for len(a)+len(b) > 0 {
		if len(a) > 0 && len(b) > 0 && a[0].sameAction(b[0]) && a[0].step.Status == b[0].step.Status {
			pairs, a, b = append(pairs, pair{a[0], b[0]}), a[1:], b[1:]
			continue
		}
		best := bestAlignment(a[:min(len(a), window)], b[:min(len(b), window)])
		if len(a) > window || len(b) > window {
			// The far end was aligned without knowing what follows.
			best = best[:window/2]
		}
		for _, next := range best {
			if next.a != nil {
				a = a[1:]
			}
			if next.b != nil {
				b = b[1:]
			}
		}
		pairs = append(pairs, best...)
	}
	return pairs
}

// bestAlignment pairs steps in order for the highest total likeness, as early as it can.
func bestAlignment(a, b []*traits) []pair {
	width := len(b) + 1
	// scores[i*width+j] is the best total for a[i:] and b[j:].
	scores := make([]int32, (len(a)+1)*width)
	paired := func(i, j int) int32 { return a[i].likeness(b[j]) + scores[(i+1)*width+j+1] }
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			scores[i*width+j] = max(paired(i, j), scores[(i+1)*width+j], scores[i*width+j+1])
		}
	}
	var pairs []pair
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch best := scores[i*width+j]; {
		case i < len(a) && j < len(b) && best == paired(i, j):
			pairs, i, j = append(pairs, pair{a[i], b[j]}), i+1, j+1
		case i < len(a) && best == scores[(i+1)*width+j]:
			pairs, i = append(pairs, pair{a: a[i]}), i+1
		default:
			pairs, j = append(pairs, pair{b: b[j]}), j+1
		}
	}
	return pairs
}
