package input

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFormattingIsToldFromAChange(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{" Ada ", "ADA"}, {"5550104477", "+1 (555) 010-4477"}, {"5550104477", "555.010.4477"}, {"(555) 010-4477", "5550104477"},
			{"4242424242424242", "4242 4242 4242 4242"}, {"1234.5", "$1,234.50"}, {"1234", "1.234,00 €"}, {"-5", "-5 kg"}, {"12", "12/mm/yyyy"},
			{"de89370400", "DE89 3704 00"}, {"ab12cd", "AB-12-CD"}, {"", "(___) ___-____"}, {"", "dd/mm/yyyy"}, {"１２３", "123"}, {"1230", "12:30"},
			{"1.234", "1.234 m"}, {"2031-02-03", "2031/02/03"}, {"00123", "00 123"}, {"1,234", "1234"},
		},
		false: {
			{"abcdef", "abc"}, {"12345", "54321"}, {"12.50", "1,250"}, {"1.5", "15"}, {"-5", "5"}, {"5", "-5"}, {"12", "0.12"}, {"1250", "$12.50"},
			{"a@b.c", "abc"}, {"O'Brien", "OBrien"}, {"two words", "twowords"}, {"123", "9123"}, {"abc", ""}, {"", "old"}, {"", "旧"},
			{"你好abc", "abc你好"}, {"007", "7"}, {"12,5", "125"}, {"5550104477", "(555) 010-447_"}, {"123", "old text 123"},
		},
	} {
		for _, pair := range pairs {
			if lineHolds(pair[0], pair[1]) != want {
				t.Errorf("%q shown as %q: taken is %t", pair[0], pair[1], !want)
			}
		}
	}
}

func TestLinesMustKeepTheirBreaksAndIndentation(t *testing.T) {
	const code = "if a:\n    b\n\nc\n"
	for held, want := range map[string]int{
		"if a: \n\u00a0\u00a0\u00a0\u00a0b\n\u200b\nc": 0, "if a:\r\n\tb\r\n\r\nc": 0,
		"if a:\n        b\n\nc": 2, "if a:\n    b\nc": 3, "if a:    bc": 1, code + "d": 5,
	} {
		if got := firstDifferentLine(code, held); got != want {
			t.Errorf("%q differs from line %d, want %d", held, got, want)
		}
	}
}

func TestLongLinesAreBrokenWithNothingLost(t *testing.T) {
	for _, text := range []string{strings.Repeat("word ", 3000), strings.Repeat("字", 5000)} {
		lines := shortLines(text)
		if len(lines) < 4 || strings.Join(lines, "") != text || !utf8.ValidString(lines[0]) {
			t.Errorf("%.20q… gave %d lines", text, len(lines))
		}
	}
}
