package assets

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

//go:embed shop
var shopFiles embed.FS

const maxFieldLength = 60

// Shop returns a small kitchenware shop: search, product pages, a cart and a
// checkout. It keeps its state in the visitor's cookies, uses no clock and no
// chance, and loads nothing from elsewhere, so the same clicks give the same pixels.
func Shop() http.Handler {
	site := shop{template.Must(template.New("shop").Funcs(template.FuncMap{
		"countries":     countries,
		"warrantyPrice": func() int { return warrantyPrice },
	}).ParseFS(shopFiles, "shop/*"))}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", site.home)
	routes.HandleFunc("GET /search", site.search)
	routes.HandleFunc("GET /product/{id}", site.product)
	routes.HandleFunc("GET /cart", site.cart)
	routes.HandleFunc("POST /cart", site.add)
	routes.HandleFunc("POST /cart/remove", site.remove)
	routes.HandleFunc("POST /cart/warranty", site.warranty)
	routes.HandleFunc("GET /checkout", site.checkout)
	routes.HandleFunc("POST /orders", site.placeOrder)
	routes.HandleFunc("GET /order", site.confirmation)
	routes.HandleFunc("GET /", site.notFound)
	return http.MaxBytesHandler(routes, 64<<10)
}

type shop struct{ templates *template.Template }

// page is what the templates read.
type page struct {
	Title    string
	Query    string
	Cart     cart
	Products []product
	Product  product
	Order    order
	Missing  string
}

func (s shop) show(response http.ResponseWriter, request *http.Request, status int, name string, content page) {
	content.Cart = recall[cart](request, cartCookie)
	var body bytes.Buffer
	if err := s.templates.ExecuteTemplate(&body, name, content); err != nil {
		http.Error(response, err.Error(), http.StatusInternalServerError)
		return
	}
	response.Header().Set("Content-Type", "text/html; charset=utf-8")
	response.Header().Set("Cache-Control", "no-store")
	response.WriteHeader(status)
	_, _ = body.WriteTo(response) // the visitor has gone
}

func (s shop) home(response http.ResponseWriter, request *http.Request) {
	s.show(response, request, http.StatusOK, "home", page{Title: "Kitchenware", Products: catalog()})
}

func (s shop) search(response http.ResponseWriter, request *http.Request) {
	query := field(request, "q")
	s.show(response, request, http.StatusOK, "results", page{Title: "Search", Query: query, Products: search(query)})
}

func (s shop) product(response http.ResponseWriter, request *http.Request) {
	item, found := productByID(request.PathValue("id"))
	if !found {
		s.notFound(response, request)
		return
	}
	s.show(response, request, http.StatusOK, "product", page{Title: item.Name, Product: item})
}

func (s shop) cart(response http.ResponseWriter, request *http.Request) {
	s.show(response, request, http.StatusOK, "cart", page{Title: "Your cart"})
}

func (s shop) notFound(response http.ResponseWriter, request *http.Request) {
	s.show(response, request, http.StatusNotFound, "missing", page{Title: "Not found"})
}

func (s shop) add(response http.ResponseWriter, request *http.Request) {
	item, found := productByID(field(request, "product"))
	quantity, err := strconv.Atoi(field(request, "quantity"))
	if !found || err != nil || quantity < 1 || quantity > maxQuantity {
		http.Error(response, "Choose a product and a quantity from 1 to 9.", http.StatusBadRequest)
		return
	}
	changeCart(response, request, func(basket *cart) {
		basket.Quantities[item.ID] = min(basket.Quantities[item.ID]+quantity, maxQuantity)
	})
}

func (shop) remove(response http.ResponseWriter, request *http.Request) {
	changeCart(response, request, func(basket *cart) { delete(basket.Quantities, field(request, "product")) })
}

func (shop) warranty(response http.ResponseWriter, request *http.Request) {
	changeCart(response, request, func(basket *cart) { basket.Warranty = field(request, "warranty") == "yes" })
}

func changeCart(response http.ResponseWriter, request *http.Request, change func(*cart)) {
	basket := recall[cart](request, cartCookie)
	if basket.Quantities == nil {
		basket.Quantities = map[string]int{}
	}
	if change(&basket); basket.Count() == 0 {
		basket = cart{}
	}
	remember(response, cartCookie, basket)
	http.Redirect(response, request, "/cart", http.StatusSeeOther)
}

func (s shop) checkout(response http.ResponseWriter, request *http.Request) {
	if recall[cart](request, cartCookie).Count() == 0 {
		http.Redirect(response, request, "/cart", http.StatusSeeOther)
		return
	}
	s.show(response, request, http.StatusOK, "checkout", page{Title: "Checkout"})
}

func (s shop) placeOrder(response http.ResponseWriter, request *http.Request) {
	placed := order{
		Name: field(request, "name"), Street: field(request, "street"), Country: field(request, "country"),
		Cart: recall[cart](request, cartCookie),
	}
	if placed.Cart.Count() == 0 {
		http.Redirect(response, request, "/cart", http.StatusSeeOther)
		return
	}
	if missing := placed.missing(); missing != "" {
		s.show(response, request, http.StatusUnprocessableEntity, "checkout", page{Title: "Checkout", Order: placed, Missing: missing})
		return
	}
	placed.Number = max(firstOrder, recall[order](request, orderCookie).Number+1)
	remember(response, orderCookie, placed)
	remember(response, cartCookie, cart{})
	http.Redirect(response, request, "/order", http.StatusSeeOther)
}

// missing lists the fields that are still to be filled in.
func (o order) missing() string {
	var fields []string
	if o.Name == "" {
		fields = append(fields, "full name")
	}
	if o.Street == "" {
		fields = append(fields, "street address")
	}
	if !slices.Contains(countries(), o.Country) {
		fields = append(fields, "country")
	}
	return strings.Join(fields, ", ")
}

func (s shop) confirmation(response http.ResponseWriter, request *http.Request) {
	placed := recall[order](request, orderCookie)
	if placed.Cart.Count() == 0 {
		s.notFound(response, request)
		return
	}
	s.show(response, request, http.StatusOK, "confirmation", page{Title: "Order placed", Order: placed})
}

// field returns a form's value, short enough for a cookie.
func field(request *http.Request, name string) string {
	letters := []rune(strings.TrimSpace(request.FormValue(name)))
	return string(letters[:min(len(letters), maxFieldLength)])
}
