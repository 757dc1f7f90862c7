// Package devices gives go-rod's list of phones, tablets and laptops as browser settings.
package devices

import (
	"image"
	"slices"

	rod "github.com/go-rod/rod/lib/devices"

	"github.com/tabstep/tabstep/session"
)

// Device is what a page sees of a device, with its viewport in CSS pixels.
type Device struct {
	Settings            session.BrowserSettings
	Portrait, Landscape image.Point
}

// All lists the devices. Settings.Device is each one's name.
func All() []Device {
	var all []Device
	for _, device := range []rod.Device{
		rod.IPhone4, rod.IPhone5orSE, rod.IPhone6or7or8, rod.IPhone6or7or8Plus, rod.IPhoneX,
		rod.BlackBerryZ30, rod.Nexus4, rod.Nexus5, rod.Nexus5X, rod.Nexus6, rod.Nexus6P, rod.Pixel2,
		rod.Pixel2XL, rod.LGOptimusL70, rod.NokiaN9, rod.NokiaLumia520, rod.MicrosoftLumia550,
		rod.MicrosoftLumia950, rod.GalaxySIII, rod.GalaxyS5, rod.JioPhone2, rod.KindleFireHDX, rod.IPadMini,
		rod.IPad, rod.IPadPro, rod.BlackberryPlayBook, rod.Nexus10, rod.Nexus7, rod.GalaxyNote3,
		rod.GalaxyNoteII, rod.LaptopWithTouch, rod.LaptopWithHiDPIScreen, rod.LaptopWithMDPIScreen, rod.MotoG4,
		rod.SurfaceDuo, rod.GalaxyFold,
	} {
		screen := device.Screen
		all = append(all, Device{
			Settings: session.BrowserSettings{
				Device: device.Title, UserAgent: device.UserAgent, Scale: screen.DevicePixelRatio,
				Mobile: slices.Contains(device.Capabilities, "mobile"), Touch: slices.Contains(device.Capabilities, "touch"),
			},
			Portrait:  image.Pt(screen.Vertical.Width, screen.Vertical.Height),
			Landscape: image.Pt(screen.Horizontal.Width, screen.Horizontal.Height),
		})
	}
	return all
}
