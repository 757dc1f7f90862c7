package assets

import (
	"slices"
	"strings"
)

// product is something that the shop sells. Shape names its drawing, which
// Body, Shade and Backdrop colour.
type product struct {
	ID, Name, Blurb, Detail      string
	Price                        int // dollars
	Shape, Body, Shade, Backdrop string
}

const warrantyPrice = 19

func catalog() []product {
	return []product{
		{"blue-kettle", "Blue Kettle", "Enamel, with a beech handle.", "Holds 1.5 litres. Whistles.", 42, "kettle", "#2f7de1", "#1b58ad", "#d7eaff"},
		{"copper-kettle", "Copper Kettle", "Spun from a single sheet.", "Holds 2 litres. Ages well.", 68, "kettle", "#dd8047", "#a9542a", "#ffe4d1"},
		{"navy-kettle", "Navy Pour-over", "A dark blue gooseneck kettle.", "Holds 1 litre. Pours slowly.", 79, "gooseneck", "#2b3f7e", "#18254f", "#dfdffb"},
		{"sage-teapot", "Sage Teapot", "Stoneware, glazed by hand.", "Four cups. Never drips.", 34, "teapot", "#69a884", "#447d5e", "#daf2dd"},
		{"honey-mug", "Honey Mug", "A big mug for slow mornings.", "Holds 400 ml. Stacks.", 12, "mug", "#f3b229", "#cc8a0d", "#fff2c9"},
		{"red-toaster", "Red Toaster", "Two wide slots, one dial.", "Takes bagels and crumpets.", 55, "toaster", "#e2483f", "#ab2b27", "#ffdedb"},
	}
}

func countries() []string {
	return []string{"Brazil", "Canada", "China", "Germany", "India", "Japan", "United Kingdom", "United States"}
}

func productByID(id string) (product, bool) {
	all := catalog()
	if at := slices.IndexFunc(all, func(item product) bool { return item.ID == id }); at >= 0 {
		return all[at], true
	}
	return product{}, false
}

// search returns the products that mention every word, in the singular or the plural.
func search(query string) []product {
	return slices.DeleteFunc(catalog(), func(item product) bool {
		text := strings.ToLower(item.Name + " " + item.Blurb)
		return slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool {
			return !strings.Contains(text, strings.TrimSuffix(word, "s"))
		})
	})
}
