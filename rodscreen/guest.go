package rodscreen

import "github.com/tabstep/tabstep/internal/guest"

// Guest lends the open screen's pages to a program under tabstep exec. Its
// result is of an internal type, and no part of the API.
func (s *Screen) Guest() guest.Pages { return s.current().Guest() }

// Guest does the same for the pages that are being rebuilt.
func (r *rebuild) Guest() guest.Pages { return r.driver.Guest() }
