// Package intercept decodes what DevTools says of a page's requests, for the gate
// and the tape to share.
package intercept
