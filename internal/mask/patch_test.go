package mask

import (
	"bytes"
	"testing"
)

func FuzzPatch(f *testing.F) {
	const secret = "correct-horse-battery"
	f.Add([]byte("diff --git a/x b/x\nGIT binary patch\ndelta 9\nQcmZQzWMXDvWn<?A00Be*8UO$Q\n\n"))
	f.Add([]byte("diff --git \"a/\\t\" \"b/\\t\"\n+" + secret + "\n"))
	f.Setenv("DEPLOY_TOKEN", secret)
	f.Fuzz(func(t *testing.T, patch []byte) {
		inserted(patch)
		if masked, files := Patch(patch); bytes.Contains(masked, []byte(secret)) || len(files) == 0 && !bytes.Equal(masked, patch) {
			t.Errorf("got %q", masked)
		}
	})
}
