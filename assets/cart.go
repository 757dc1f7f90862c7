package assets

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
)

const (
	cartCookie  = "cart"
	orderCookie = "order"
	firstOrder  = 1042
	maxQuantity = 9
)

// cart is what a visitor is about to buy.
type cart struct {
	Quantities map[string]int `json:"quantities,omitempty"`
	Warranty   bool           `json:"warranty,omitempty"`
}

type cartLine struct {
	Product          product
	Quantity, Amount int
}

// Lines returns the cart's products in the catalog's order.
func (c cart) Lines() []cartLine {
	var lines []cartLine
	for _, item := range catalog() {
		if quantity := min(c.Quantities[item.ID], maxQuantity); quantity > 0 {
			lines = append(lines, cartLine{item, quantity, quantity * item.Price})
		}
	}
	return lines
}

// Count returns how many things are in the cart, the warranty aside.
func (c cart) Count() int {
	count := 0
	for _, line := range c.Lines() {
		count += line.Quantity
	}
	return count
}

// Total returns the price in dollars.
func (c cart) Total() int {
	total := 0
	for _, line := range c.Lines() {
		total += line.Amount
	}
	if c.Warranty {
		total += warrantyPrice
	}
	return total
}

// order is a checkout form and, once it has a number, a purchase.
type order struct {
	Number  int    `json:"number"`
	Name    string `json:"name"`
	Street  string `json:"street"`
	Country string `json:"country"`
	Cart    cart   `json:"cart"`
}

// recall reads a cookie. One that is missing or damaged reads as zero.
func recall[State cart | order](request *http.Request, name string) State {
	var zero, state State
	cookie, err := request.Cookie(name)
	if err != nil {
		return zero
	}
	data, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil || json.Unmarshal(data, &state) != nil {
		return zero
	}
	return state
}

func remember[State cart | order](response http.ResponseWriter, name string, state State) {
	data, _ := json.Marshal(state) // strings, numbers and a map of them always encode
	http.SetCookie(response, &http.Cookie{
		Name: name, Value: base64.RawURLEncoding.EncodeToString(data),
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
