//go:build unix

package compat_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/internal/testkit"
)

func bundlePath(name string) string { return must(filepath.Abs(fixtures + "bundles/" + name + ".tgz")) }

func TestOldBundlesKeepTheirVerdicts(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"verified":   "verified",
		"rejected":   "rejected TEST_FAILED CLAIM_CONTRADICTED",
		"unverified": "unverified EXPECTATION_CHANGED",
		"accepted":   "verified waived:EXPECTATION_CHANGED",
		"hook":       "rejected TEST_SKIPPED",
		"run":        "verified",
		"node":       "verified",
		"python":     "verified",
		"rust":       "verified",
		"paused":     "",
	} {
		out, err := exec.Command(testkit.Flow(t), "bundle", "verify", "--json", bundlePath(name)).Output()
		var check bundle.Check
		if err != nil || json.Unmarshal(out, &check) != nil || !check.Intact || strings.Contains(string(out), "reads the evidence differently") {
			t.Errorf("%s: %v\n%s", name, err, out)
		} else if got := outline(check); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}

func outline(check bundle.Check) string {
	if check.Result == nil {
		return ""
	}
	words := []string{string(check.Result.Verdict)}
	for _, finding := range check.Result.Findings {
		words = append(words, finding.Code)
	}
	for _, finding := range check.Result.Waived {
		words = append(words, "waived:"+finding.Code)
	}
	return strings.Join(words, " ")
}
