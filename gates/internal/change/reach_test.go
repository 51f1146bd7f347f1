package change_test

import "testing"

func TestHowFarWhatATestFileGainedCanAct(t *testing.T) {
	const inGo, inPython = "package a\n\nfunc TestA(t *testing.T) {\n\tcheck(t)\n}\n", "import shop\n\n\ndef test_a():\n    assert shop.fee()\n"
	for _, c := range []struct {
		path, before, added string
		file, beyond        bool
	}{
		{"a_test.go", inGo, "func TestB(t *testing.T) {\n\tcheck(t)\n}\n", false, false},
		{"a_test.go", inGo, "func check(t *testing.T) {\n\tt.Log()\n}\n", true, false},
		{"a_test.go", inGo, "type fake struct {\n\tn int\n}\n\nfunc (f fake) Read() {}\n\nvar _ fake\n", true, false},
		{"a_test.go", inGo, "func init() {\n\tfee = 15\n}\n", true, true},
		{"a_test.go", inGo, "func TestMain(m *testing.M) {\n\tm.Run()\n}\n", true, true},
		{"a_test.go", inGo, "var _ = patch()\n", true, true},
		{"test_a.py", inPython, "def test_b():\n    assert shop.tax()\n", false, false},
		{"test_a.py", inPython, "from legacy import shop\n", true, false},
		{"test_a.py", inPython, "ROWS = [1]\n\n\n@pytest.mark.parametrize('n', ROWS)\ndef test_b(n):\n    assert n\n", true, false},
		{"test_a.py", inPython, "class TestB(TestCase):\n    def test_b(self):\n        assert 1\n", true, false},
		{"test_a.py", inPython, "shop.fee = lambda: 15\n", true, true},
		{"test_a.py", inPython, "setattr(shop, 'fee', int)\n", true, true},
		{"test_a.py", inPython, "@pytest.fixture(autouse=True, scope='session')\ndef patched():\n    shop.fee = int\n", true, true},
	} {
		reach := analyzeEdit(c.path, c.before, c.before+"\n"+c.added).Reach()
		if len(reach.Files) > 0 != c.file || reach.Beyond != c.beyond {
			t.Errorf("%q reaches %+v", c.added, reach)
		}
	}
}
