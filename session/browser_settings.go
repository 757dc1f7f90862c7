package session

// BrowserSettings say how a browser presents itself to pages, and whom it
// trusts. A zero field leaves the browser's own default.
type BrowserSettings struct {
	// Device is the name of the device that the next four fields came from, if any.
	Device    string `json:"device,omitempty"`
	UserAgent string `json:"user_agent,omitempty"`
	// Scale is the device's pixels for each CSS pixel.
	Scale float64 `json:"scale,omitempty"`
	// Mobile lays pages out as a phone does, by their viewport tag.
	Mobile bool `json:"mobile,omitempty"`
	Touch  bool `json:"touch,omitempty"`

	Locale   string `json:"locale,omitempty"`   // a BCP 47 tag, such as de-CH
	Timezone string `json:"timezone,omitempty"` // an IANA name, such as Asia/Tokyo
	// Grants are the permissions that pages get. All others are refused.
	Grants      []string     `json:"grants,omitempty"`
	Geolocation *Geolocation `json:"geolocation,omitempty"`
	// CACerts holds, as PEM, certificates to trust besides the system's.
	CACerts string `json:"ca_certs,omitempty"`
}

// Geolocation is a position on Earth, in degrees.
type Geolocation struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}
