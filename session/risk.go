package session

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// DefaultRiskyWords returns the words that make a step wait under
// [ApproveRisky] when its target reads like one of them.
func DefaultRiskyWords() []string {
	return []string{
		"pay", "buy", "purchase", "order", "checkout", "check out", "book", "donate", "transfer", "withdraw",
		"send", "submit", "post", "publish", "confirm", "delete", "remove", "erase", "discard", "deactivate",
		"subscribe", "unsubscribe", "agree", "accept", "authorize", "authorise", "approve", "sign up",
		"支付", "付款", "购买", "購買", "下单", "下單", "订单", "訂單", "订购", "结算", "結帳", "结账", "转账", "轉帳", "提现",
		"发送", "發送", "傳送", "提交", "发布", "發布", "确认", "確認", "确定", "確定", "删除", "刪除", "移除", "注销", "同意", "接受", "授权",
	}
}

// riskOf says why an action should wait, or nothing if it is harmless.
func riskOf(action Action, target *Target, dialog *PageDialog, words []string) string {
	switch {
	case action.Kind.spec().risk != "":
		return action.Kind.spec().risk
	case action.Kind == Dialog && action.Value == "accept" && dialog != nil && dialog.Type != "alert":
		return readsLike("the dialog", dialog.Message, words)
	case target == nil || action.Kind.has(passive|harmless):
		return ""
	}
	var reasons []string
	if target.Submits {
		reasons = append(reasons, "submits a form")
	}
	if target.Password {
		reasons = append(reasons, "touches a password field")
	}
	if target.Payment {
		reasons = append(reasons, "touches a payment field")
	}
	// Typing into a box called "Order number" orders nothing, unless Enter is among the keys.
	typesOnly := action.Kind == Type && !strings.Contains(action.Value, "\n") || action.Kind.has(clicks)
	if !typesOnly || target.Role != "textbox" && target.Role != "searchbox" {
		reasons = append(reasons, readsLike("its target", target.Name, words))
	}
	return joinNonEmpty("; ", reasons...)
}

func readsLike(what, text string, words []string) string {
	text = strings.ToLower(strings.Join(strings.Fields(strings.Map(dropInvisible, text)), " "))
	for _, word := range words {
		if word != "" && containsWord(text, strings.ToLower(word)) {
			return what + " reads like " + quote(word)
		}
	}
	return ""
}

func dropInvisible(letter rune) rune {
	if unicode.Is(unicode.Cf, letter) {
		return -1
	}
	return letter
}

// containsWord wants word boundaries, except in scripts that have none. There
// it ignores spaces, which buttons put between two characters.
func containsWord(text, word string) bool {
	if first, _ := utf8.DecodeRuneInString(word); unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
		return strings.Contains(strings.ReplaceAll(text, " ", ""), word)
	}
	spaced := func(text string) string {
		apart := func(letter rune) bool { return !unicode.IsLetter(letter) || unicode.Is(unicode.Han, letter) }
		return " " + strings.Join(strings.FieldsFunc(text, apart), " ") + " "
	}
	if strings.TrimSpace(spaced(word)) == "" {
		return strings.Contains(text, word)
	}
	return strings.Contains(spaced(text), spaced(word))
}
