package source

import "testing"

func TestParseStatement(t *testing.T) {
	for _, c := range []struct {
		sql                   string
		postgres, ok, ordered bool
	}{
		{"/* why; */ SELECT ';', \"a;\", [b;] FROM t ORDER BY 1;;", false, true, true},
		{"select (select a from t order by a limit 1), 'order by'", false, true, false},
		{`select $x$;$x$, $$;$$, E'\';' /* /* ; */ ; */`, true, true, false},
		{"(select 1) union (select 2) order by 1", true, true, true},
		{`select '\'; select 2`, false, false, false},
		{"-- select\ndelete from t", true, false, false},
		{"", false, false, false},
	} {
		if got, err := ParseStatement(c.sql, c.postgres); (err == nil) != c.ok || got.Ordered != c.ordered {
			t.Errorf("%s: got %+v, %v", c.sql, got, err)
		}
	}
}

func FuzzParseStatement(f *testing.F) {
	f.Add("select $a$;$a$, e'\\'', /* x */ 'b' order by 1; -- c", true)
	f.Fuzz(func(t *testing.T, sql string, postgres bool) {
		if first, err := ParseStatement(sql, postgres); err == nil {
			if second, err := ParseStatement(first.SQL, postgres); err != nil || second != first {
				t.Errorf("got %+v, then %+v, %v", first, second, err)
			}
		}
	})
}
