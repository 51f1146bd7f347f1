package related

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestCovers(t *testing.T) {
	defined := func(file, name string) facts.Pick { return facts.Pick{File: file, Definition: name} }
	for _, c := range []struct {
		pick        facts.Pick
		suite, name string
		want        bool
	}{
		{defined("cart/cart_test.go", "TestTotal"), "example.com/shop/cart", "TestTotal/two_items", true},
		{defined("cart/cart_test.go", "TestTotal"), "example.com/shop/cart", "TestTotals", false},
		{defined("cart/cart_test.go", "TestTotal"), "example.com/shop/tax", "TestTotal", false},
		{defined("cart/cart_test.go", "TestTotal"), "example.com/cart/v2", "TestTotal", true},
		{defined("shop_test.go", "TestTotal"), "example.com/shop", "TestTotal", true},
		{defined("tests/test_cart.py", "test_sum"), "tests/test_cart.py", "TestTotal::test_sum[a b]", true},
		{defined("tests/test_cart.py", "test_sum"), "other/test_cart.py", "test_sum", false},
		{defined("units/test_units.py", "test_add"), "test_units.Cart", "test_add", true},
		{defined("units/test_units.py", "test_add"), "test_tax.Cart", "test_add", false},
		{defined("test_units.py", "test_add"), "test_units.T", "test_add", true},
		{defined("web/cart.test.js", "two items"), "cart.test.js", "total > two items", true},
		{defined("cart.test.js", "adds %d and %d"), "cart.test.js", "total > adds 1 and 2", true},
		{defined("cart.test.js", "adds"), "cart.test.ts", "adds", false},
		{defined("test/cart.js", "two items"), "", "total > two items #2", true},
		{defined("src/cart/mod.rs", "adds"), "shop src/lib.rs", "cart::tests::adds", true},
		{defined("src/tax.rs", "adds"), "shop src/lib.rs", "cart::tests::adds", false},
		{defined("tests/api.rs", "refuses"), "shop::api", "refuses", true},
		{defined("src/test/java/a/CartTest.java", "adds"), "a.CartTest$Empty", "adds(int)[1]", true},
		{facts.Pick{File: "tests/test_cart.py"}, "tests/test_cart.py", "test_any", true},
		{facts.Pick{File: "test/cart.js"}, "", "adds", false},
		{facts.Pick{Name: "adds"}, "", "adds", true},
		{facts.Pick{Name: "adds"}, "", "adds_more", false},
		{facts.Pick{Suite: "shop", Name: "TestA"}, "shop", "TestA/row", true},
		{facts.Pick{Suite: "shop"}, "shop", "TestB", true},
		{facts.Pick{Suite: "shop"}, "tax", "TestB", false},
	} {
		if got := Covers([]facts.Pick{c.pick})(facts.Test{Suite: c.suite, Name: c.name}); got != c.want {
			t.Errorf("%+v covers [%s] %s: %v", c.pick, c.suite, c.name, got)
		}
	}
}
