package page

// Permissions lists what a page may be granted. Each is refused unless it is.
func Permissions() []string {
	return []string{"geolocation", "notifications", "camera", "microphone", "clipboard-read", "midi"}
}
