package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-rod/rod/lib/proto"
)

// Permissions lists what a page may be granted. Each is refused unless it is.
func Permissions() []string {
	return []string{"geolocation", "notifications", "camera", "microphone", "clipboard-read", "midi"}
}

// setPermissions answers every permission ahead, so that no page waits on a
// prompt. In the user's own context it only adds the grants.
func (c *Context) setPermissions(ctx context.Context) {
	for _, name := range Permissions() {
		setting := proto.BrowserPermissionSettingDenied
		if slices.Contains(c.Browser.Options.Settings.Grants, name) {
			setting = proto.BrowserPermissionSettingGranted
		} else if c.ID == "" {
			continue
		}
		c.Browser.Conn.Browser().Start(ctx, proto.BrowserSetPermission{
			Permission: &proto.BrowserPermissionDescriptor{Name: name}, Setting: setting, BrowserContextID: c.ID,
		})
	}
}

// emulate gives a tab or a frame the run's viewport and settings.
func (target *Target) emulate(ctx context.Context) {
	options := target.Context.Browser.Options
	settings := options.Settings
	if settings.UserAgent+settings.Locale != "" {
		target.Start(ctx, proto.NetworkSetUserAgentOverride{UserAgent: settings.UserAgent, AcceptLanguage: settings.Locale})
	}
	if settings.Locale != "" {
		target.Start(ctx, proto.EmulationSetLocaleOverride{Locale: settings.Locale})
	}
	if settings.Timezone != "" {
		target.Start(ctx, proto.EmulationSetTimezoneOverride{TimezoneID: settings.Timezone})
	}
	if settings.Touch {
		target.Start(ctx, proto.EmulationSetTouchEmulationEnabled{Enabled: true, MaxTouchPoints: new(5)})
	}
	if target.kind != "page" {
		return
	}
	target.Context.setPermissions(ctx)
	if at := settings.Geolocation; at != nil {
		target.Start(ctx, proto.EmulationSetGeolocationOverride{Latitude: &at.Latitude, Longitude: &at.Longitude, Accuracy: new(10.0)})
	}
	target.Start(ctx, proto.EmulationSetDeviceMetricsOverride{
		Width: options.Width, Height: options.Height, DeviceScaleFactor: cmp.Or(settings.Scale, 1), Mobile: settings.Mobile,
		ScreenWidth: &options.Width, ScreenHeight: &options.Height,
	})
}
