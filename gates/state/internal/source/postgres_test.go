package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Nothing is contacted here: the URLs are only parsed.
func TestUnescapedPasswordStaysOutOfWhatErrorsShow(t *testing.T) {
	for _, password := range []string{"p@hunter2", "12/hunter2", "p/hunter2", "12?hunter2", "12#hunter2", "p@x/hunter2", "p%hunter2", "hunter2@", "hunter2/"} {
		location := "postgres://user:" + password + "@127.0.0.1/shop"
		if config, err := pgconn.ParseConfig(location); err == nil && !passwordSpills(location, config) {
			if shown := fmt.Sprint(config.Host, config.Port, config.User, config.Database, config.RuntimeParams); strings.Contains(shown, "hunter2") || config.Host != "127.0.0.1" {
				t.Errorf("%s: errors would show %s", password, shown)
			}
		}
	}
}
