package session

import "strings"

// tokenScope says where the values of well-known parameters are hidden.
type tokenScope int

const (
	noTokens tokenScope = iota
	urlTokens
	allTokens
)

// The placeholders of values that are hidden for their parameter's name alone,
// and the stems of the names of such secrets.
const (
	tokenStem    = "TOKEN"
	passwordStem = "PASSWORD"
)

// tokenName returns the placeholder's name if the pair is a credential by its own name, and "" otherwise.
func (p pair) tokenName(scope tokenScope) string {
	if scope == noTokens || scope == urlTokens && !p.inURL || strings.HasPrefix(p.value, "{{") {
		return ""
	}
	// A shorter value is a flag or an id, as in token=1 or code=DE.
	const shortestToken, shortestOpaque = 8, 16
	stem, shortest := tokenStem, 0
	opaque := len(p.value) >= shortestOpaque && isOpaque(p.value[:shortestOpaque])
	switch bareLetters(lastName(p.name)) {
	case "password", "passwd", "pwd", "passphrase", "urlpassword", "newpassword", "oldpassword", "currentpassword", "passwordconfirmation":
		stem, shortest = passwordStem, 1
	case "accesstoken", "refreshtoken", "idtoken", "authtoken", "apitoken", "sessiontoken", "bearertoken", "oauthtoken", "privatetoken",
		"apikey", "xapikey", "secretkey", "clientsecret", "apisecret", "appsecret", "cvc", "cvv", "otp", "totp":
		shortest = 3
	case "token", "jwt", "secret", "authorization", "accesskey", "privatekey", "resettoken", "resetpasswordtoken", "idtokenhint",
		"codeverifier", "clientassertion", "samlresponse", "oauthverifier", "xamzsecuritytoken":
		shortest = shortestToken
	case "sessionid", "jsessionid", "phpsessid", "xamzsignature", "xamzcredential", "xgoogsignature":
		shortest = shortestOpaque
	case "auth":
		if opaque {
			shortest = shortestOpaque
		}
	case "code", "sig", "signature", "ticket":
		if opaque && p.inURL {
			shortest = shortestOpaque
		}
	case "key":
		if strings.HasPrefix(p.value, "AIza") { // Google's API keys
			shortest = shortestOpaque
		}
	}
	if shortest == 0 || len(p.value) < shortest {
		return ""
	}
	return stem
}

// isOpaque reports whether text looks random: it has no space, and a digit or letters of both cases.
func isOpaque(text string) bool {
	mixed := text != strings.ToLower(text) && text != strings.ToUpper(text)
	return !strings.Contains(text, " ") && (mixed || strings.ContainsAny(text, "0123456789"))
}

// lastName returns the innermost name of user[password] or user.password.
func lastName(path string) string {
	path = strings.TrimRight(path, "]")
	return path[strings.LastIndexAny(path, ".[")+1:]
}
