package jsonv

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// numberLength measures the JSON number that text starts with; it is 0 if there is none.
func numberLength(text string) int {
	digitsEnd := func(i int) int {
		for i < len(text) && text[i] >= '0' && text[i] <= '9' {
			i++
		}
		return i
	}
	start := len(text) - len(strings.TrimPrefix(text, "-"))
	end := digitsEnd(start)
	if end == start {
		return 0
	} else if text[start] == '0' {
		end = start + 1
	}
	if end < len(text) && text[end] == '.' && digitsEnd(end+1) > end+1 {
		end = digitsEnd(end + 1)
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		exponent := end + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if digitsEnd(exponent) > exponent {
			end = digitsEnd(exponent)
		}
	}
	return end
}

// IsNumber reports whether text is wholly a JSON number.
func IsNumber(text string) bool { return text != "" && numberLength(text) == len(text) }

// PlainInteger reports whether a number is written with neither a point nor an exponent.
func PlainInteger(literal string) bool { return !strings.ContainsAny(literal, ".eE") }

// A decimal is sign × 0.digits × 10^point, with no zero at either end of digits.
type decimal struct {
	sign   int
	digits string
	point  int64
}

func parseDecimal(literal string) decimal {
	d := decimal{sign: 1}
	if rest, negative := strings.CutPrefix(literal, "-"); negative {
		d.sign, literal = -1, rest
	}
	if e := strings.IndexAny(literal, "eE"); e >= 0 {
		// An exponent out of range is clamped, which keeps the order of magnitude absurd.
		d.point, _ = strconv.ParseInt(literal[e+1:], 10, 48)
		literal = literal[:e]
	}
	whole, fraction, _ := strings.Cut(literal, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return decimal{}
	}
	d.point += int64(len(significant) - len(fraction))
	d.digits = strings.TrimRight(significant, "0")
	return d
}

// SameNumber reports whether two JSON numbers have exactly the same value.
func SameNumber(a, b string) bool { return a == b || parseDecimal(a) == parseDecimal(b) }

// CompareNumbers orders two JSON numbers exactly.
func CompareNumbers(a, b string) int {
	x, y := parseDecimal(a), parseDecimal(b)
	return cmp.Or(cmp.Compare(x.sign, y.sign), x.sign*cmp.Or(cmp.Compare(x.point, y.point), cmp.Compare(x.digits, y.digits)))
}

// Spell writes a JSON number as JavaScript lays it out, but with no digit lost.
func Spell(literal string) string {
	if PlainInteger(literal) && literal != "-0" {
		return literal
	}
	d := parseDecimal(literal)
	sign, count := "", int64(len(d.digits))
	if d.sign < 0 {
		sign = "-"
	}
	switch {
	case d.sign == 0:
		return "0"
	case d.point > 21 || d.point <= -6:
		mantissa, exponent := strings.TrimSuffix(d.digits[:1]+"."+d.digits[1:], "."), strconv.FormatInt(d.point-1, 10)
		if d.point > 0 {
			exponent = "+" + exponent
		}
		return sign + mantissa + "e" + exponent
	case d.point >= count:
		return sign + d.digits + strings.Repeat("0", int(d.point-count))
	case d.point > 0:
		return sign + d.digits[:d.point] + "." + d.digits[d.point:]
	default:
		return sign + "0." + strings.Repeat("0", int(-d.point)) + d.digits
	}
}

// SpellFloat writes a float as JavaScript does.
func SpellFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return Spell(strconv.FormatFloat(f, 'e', -1, 64))
}

// Subtract gives a − b exactly, for numbers of the size that a database holds.
func Subtract(a, b string) (string, bool) {
	places := int64(0)
	var terms [2]big.Rat
	for i, literal := range []string{a, b} {
		d := parseDecimal(literal)
		if !IsNumber(literal) || max(d.point, -d.point) > 200_000 {
			return "", false
		} else if _, ok := terms[i].SetString(literal); !ok {
			return "", false
		}
		places = max(places, int64(len(d.digits))-d.point)
	}
	return Spell(new(big.Rat).Sub(&terms[0], &terms[1]).FloatString(int(places))), true
}

// Integer gives the value of a whole number that fits 64 bits, however it is spelled.
func (v Value) Integer() (int64, bool) {
	if v.Kind != Number {
		return 0, false
	}
	n, err := strconv.ParseInt(Spell(v.Text), 10, 64)
	return n, err == nil
}
