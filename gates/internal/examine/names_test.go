package examine

import (
	"strings"
	"testing"
)

func TestMissingNames(t *testing.T) {
	for failure, want := range map[string]string{
		"ImportError: cannot import name 'discount' from 'shop' (shop.py)":               "discount",
		"ModuleNotFoundError: No module named 'shop.pricing'":                            "pricing",
		"TypeError: fee() got an unexpected keyword argument 'currency'":                 "currency",
		"TypeError: (0 , _shop.discount) is not a function":                              "discount",
		"Error: Cannot find module './lib/pricing.js'":                                   "pricing",
		"undefined: shop.Discount":                                                       "Discount",
		"b.Peek undefined (type *Backoff has no field or method Peek)":                   "Peek",
		"unresolved imports `shop::three`, `shop::two`":                                  "three two",
		"no method named `peek` found for struct `Backoff`":                              "peek",
		"cannot find symbol\n[ERROR]   symbol:   method discount(int)\n  location: Cart": "discount",
		"AssertionError: 3 != 4":                                                         "",
		"SyntaxError: invalid syntax":                                                    "",
	} {
		if got := strings.Join(missingNames(failure), " "); got != want {
			t.Errorf("%q lacks %q, want %q", failure, got, want)
		}
	}
}
