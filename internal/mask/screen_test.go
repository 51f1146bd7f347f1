package mask

import (
	"strings"
	"testing"
)

func TestScreenAgreesWithJSON(t *testing.T) {
	for _, secret := range []string{"plain-secret", `quo"ted-secret`} {
		masker := New([]string{"API_TOKEN=" + secret})
		screen := masker.Screen()
		for _, text := range []string{"nothing", "plain-secret", `quo\"ted-secret`, "postgres://u:hunter2@db/x", "ghp_" + strings.Repeat("a", 36)} {
			document := []byte(`{"text": "` + text + `"}`)
			if got, want := screen(document), masker.JSON(document); string(got) != string(want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
